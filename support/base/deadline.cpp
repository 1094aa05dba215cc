#include "support/base/deadline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "support/base/error.hpp"

namespace space {

Duration Deadline::remaining() const {
  if (stop_.stop_requested()) return 0ms;
  return std::max(std::chrono::ceil<Duration>(end_ - std::chrono::steady_clock::now()), 0ms);
}

Deadline Deadline::at_most(Duration limit) const { return {std::min(limit, remaining()), stop_}; }

bool Deadline::pause(Duration interval) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop_, std::min(interval, remaining()), [] { return false; });
  return !expired();
}

void Deadline::check(std::string_view doing) const {
  if (stop_.stop_requested()) throw Error("cancelled", fmt::format("cancelled while {}", doing));
  if (expired()) throw Error("timeout", fmt::format("timed out {}", doing));
}

}  // namespace space
