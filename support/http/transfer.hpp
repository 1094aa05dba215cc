#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "support/base/guarded.hpp"
#include "support/http/client.hpp"

namespace space::http {

// Hands one reply from the client library's threads to the thread that asked for it. A full buffer pauses the source.
class Transfer {
 public:
  Transfer(Duration idle_limit, std::stop_token stop) : idle_limit_(idle_limit), stop_(std::move(stop)) {}

  // For the library's threads.
  void note_progress();
  void put_head(Response head);
  // `resume` is called, now or later, when there is room for more.
  void put_body(std::string_view bytes, std::function<void()> resume);
  void end(std::optional<std::string> failure);

  // For the caller. Both throw "cancelled", "timeout" after a silence, or "unreachable".
  Response take_head();
  // Empty at the end.
  std::string take_body();
  // From now on the body is thrown away.
  void abandon();

 private:
  struct Shared {
    std::optional<Response> head;
    std::string body;
    std::function<void()> resume;
    uint64_t progress = 0;
    bool ended = false;
    bool abandoned = false;
    std::optional<std::string> failure;
  };

  Guarded<Shared>::Locked wait_until(const std::function<bool(const Shared&)>& ready);
  static void release_source(Guarded<Shared>::Locked shared);

  Duration idle_limit_;
  std::stop_token stop_;
  std::condition_variable_any changed_;
  Guarded<Shared> shared_;
};

}  // namespace space::http
