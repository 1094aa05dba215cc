#pragma once

#include <condition_variable>
#include <map>
#include <string>

#include "support/base/deadline.hpp"
#include "support/base/guarded.hpp"
#include "support/base/undo.hpp"

namespace space::server {

// How long a request waits for its turn.
constexpr Duration kLongestQueueing = 30s;

// Bounds how much of one kind of work goes on at once. One holder gets three quarters at most, so that it cannot keep
// all others out. Any thread may call it.
class Turns {
 public:
  // `work` is a plural, for errors.
  Turns(size_t most, std::string work) : most_(most), work_(std::move(work)) {}

  // The turn lasts as long as the result, which must not outlive this. Throws "busy" if none is free by the deadline.
  [[nodiscard]] Undo take(const std::string& holder, const Deadline& deadline);

 private:
  struct Taken {
    size_t all = 0;
    std::map<std::string, size_t> by_holder;
  };

  void give_back(const std::string& holder);

  size_t most_;
  std::string work_;
  Guarded<Taken> taken_;
  std::condition_variable_any given_back_;
};

}  // namespace space::server
