#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <vector>

#include "support/base/fd.hpp"

namespace space::guest {

using Clock = std::chrono::steady_clock;

// What one turn of the daemon's loop waits for.
class Watches {
 public:
  // `on_ready` gets the poll events. It must not destroy anything that a later watch refers to.
  void add(const Fd& fd, short events, std::function<void(short)> on_ready);
  void wake_at(Clock::time_point time);

  // Waits for the first of them, then calls those that are ready, in the order in which they were added.
  void wait();

 private:
  std::vector<pollfd> fds_;
  std::vector<std::function<void(short)>> handlers_;
  Clock::time_point wake_ = Clock::now() + 1h;
};

}  // namespace space::guest
