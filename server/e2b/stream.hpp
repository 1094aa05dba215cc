#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

#include "support/base/deadline.hpp"
#include "support/base/json.hpp"
#include "support/http/server.hpp"

namespace space::server::e2b {

// The reply to a streaming call of Connect RPC, for one thread.
class Stream {
 public:
  // The client's time limit starts here.
  explicit Stream(http::Exchange& exchange);

  // 0 for none.
  Duration limit() const { return limit_; }
  // Fires at the limit, when the client has gone, and when the server shuts down.
  std::stop_token stop() const { return stop_.get_token(); }
  bool has_expired() const { return limit_ > 0ms && deadline_.expired(); }
  Error expiry() const;

  void send(const Json& message);
  // `error` is in Connect's form, or null.
  void end(const Json& error);

 private:
  void write(std::string_view frame);

  http::Exchange* exchange_;
  Duration limit_;
  Deadline deadline_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_abandoned_;
  std::jthread timer_;
};

}  // namespace space::server::e2b
