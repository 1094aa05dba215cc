#include "guest/daemon/loop.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "support/base/error.hpp"

namespace space::guest {
namespace {

constexpr Duration kLongestWait = 1h;
constexpr Duration kRetryInterval = 20ms;

// The events that this turn has yet to hand out.
std::span<epoll_event> pending;

int epoll() {
  static const Fd instance(check_errno(epoll_create1(EPOLL_CLOEXEC), "make an epoll instance"));
  return instance.get();
}

}  // namespace

void turn_loop() {
  Duration limit = kLongestWait;
  if (!Timer::queue.empty()) {
    limit = std::clamp(std::chrono::ceil<Duration>(Timer::queue.begin()->first - Clock::now()), 0ms, limit);
  }
  static std::array<epoll_event, 32> events;
  const int count = epoll_wait(epoll(), events.data(), events.size(), static_cast<int>(limit.count()));
  const Clock::time_point now = Clock::now();

  for (pending = std::span(events).first(std::max(count, 0)); !pending.empty();) {
    const epoll_event event = pending.front();
    pending = pending.subspan(1);
    if (event.data.ptr != nullptr) static_cast<WatchedFd*>(event.data.ptr)->on_ready_(event.events);
  }
  while (!Timer::queue.empty() && Timer::queue.begin()->first < now) {
    Timer* timer = Timer::queue.begin()->second;
    timer->cancel();
    const std::function<void()> on_due = timer->on_due_;
    on_due();
  }
}

Duration from_milliseconds(uint64_t count) {
  return Duration(std::min<uint64_t>(count, Duration(std::chrono::years(100)).count()));
}

void Timer::set(Clock::duration delay) {
  cancel();
  place_ = queue.emplace(Clock::now() + delay, this);
}

void Timer::cancel() {
  if (place_) queue.erase(*place_);
  place_.reset();
}

WatchedFd::WatchedFd(Fd fd, std::function<void(uint32_t)> on_ready)
    : fd_(std::move(fd)), on_ready_(std::move(on_ready)), retry_([this] { want(wanted_); }) {}

void WatchedFd::want(uint32_t events) {
  wanted_ = fd_ ? events : 0;
  if (wanted_ == registered_) return;
  if (wanted_ == 0) {
    // A close would not do, since a child that was just forked still shares the open file.
    epoll_ctl(epoll(), EPOLL_CTL_DEL, fd_.get(), nullptr);
    for (epoll_event& event : pending) {
      if (event.data.ptr == this) event.data.ptr = nullptr;
    }
  } else {
    epoll_event event{.events = wanted_, .data = {.ptr = this}};
    // It fails only while the guest is out of memory, which is no reason for the daemon to end.
    if (epoll_ctl(epoll(), registered_ == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd_.get(), &event) != 0) {
      return retry_.set(kRetryInterval);
    }
  }
  registered_ = wanted_;
}

Fd WatchedFd::reset(Fd fd) {
  want(0);
  return std::exchange(fd_, std::move(fd));
}

Bell::~Bell() {
  ring();
  for (Listener* listener : listeners_) listener->bell_ = nullptr;
}

void Bell::ring() const {
  for (const Listener* listener : listeners_) listener->on_ring_();
}

Listener::Listener(Bell* bell, std::function<void()> on_ring) : bell_(bell), on_ring_(std::move(on_ring)) {
  if (bell_ != nullptr) bell_->listeners_.insert(this);
}

Listener::~Listener() {
  if (bell_ != nullptr) bell_->listeners_.erase(this);
}

}  // namespace space::guest
