#include "guest/daemon/watches.hpp"

#include <algorithm>

namespace space::guest {

void Watches::add(const Fd& fd, short events, std::function<void(short)> on_ready) {
  fds_.push_back({.fd = fd.get(), .events = events});
  handlers_.push_back(std::move(on_ready));
}

void Watches::wake_at(Clock::time_point time) { wake_ = std::min(wake_, time); }

void Watches::wait() {
  const Duration limit = std::max(std::chrono::ceil<Duration>(wake_ - Clock::now()), 0ms);
  if (poll(fds_.data(), fds_.size(), static_cast<int>(limit.count())) <= 0) return;
  for (size_t index = 0; index < fds_.size(); ++index) {
    if (fds_[index].revents != 0) handlers_[index](fds_[index].revents);
  }
}

}  // namespace space::guest
