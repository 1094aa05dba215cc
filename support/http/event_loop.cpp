#include "support/http/event_loop.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/log.hpp"

namespace space::http {
namespace {

constexpr uint64_t kBell = 0;
constexpr Duration kLongestSleep = 1h;

void add(const Fd& epoll, int fd, uint32_t events, uint64_t name) {
  epoll_event event{.events = events, .data{.u64 = name}};
  check_errno(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event), "watch a connection");
}

}  // namespace

EventLoop::EventLoop()
    : epoll_(check_errno(epoll_create1(EPOLL_CLOEXEC), "make an event loop")),
      bell_(check_errno(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an event loop")) {
  add(epoll_, bell_.get(), EPOLLIN | EPOLLET, kBell);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

uint64_t EventLoop::watch(int fd, short events, Time until, Callback callback) {
  const auto shared = shared_.lock();
  const uint64_t name = ++shared->last;
  if (fd >= 0) add(epoll_, fd, static_cast<uint16_t>(events), name);
  shared->watches.emplace(name, Watch{.fd = fd, .until = until, .callback = std::move(callback)});
  shared->by_time.emplace(until, name);
  if (until < shared->wakes_at) {
    shared->wakes_at = Time::min();
    eventfd_write(bell_.get(), 1);
  }
  return name;
}

void EventLoop::stop() {
  if (!thread_.joinable()) return;
  thread_.request_stop();
  eventfd_write(bell_.get(), 1);
  thread_.join();
  const Shared dropped = std::exchange(*shared_.lock(), {});
}

void EventLoop::run(const std::stop_token& stop) {
  std::array<epoll_event, 64> events{};
  while (!stop.stop_requested()) {
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), milliseconds_to_sleep());
    shared_.lock()->wakes_at = Time::min();
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) fire(event.data.u64, true);
    while (const uint64_t watch = next_overdue()) fire(watch, false);
  }
}

int EventLoop::milliseconds_to_sleep() {
  const auto shared = shared_.lock();
  const Time now = std::chrono::steady_clock::now();
  shared->wakes_at = now + kLongestSleep;
  if (!shared->by_time.empty()) shared->wakes_at = std::clamp(shared->by_time.begin()->first, now, shared->wakes_at);
  return static_cast<int>(std::chrono::ceil<Duration>(shared->wakes_at - now).count());
}

uint64_t EventLoop::next_overdue() {
  const auto shared = shared_.lock();
  const auto first = shared->by_time.begin();
  return first != shared->by_time.end() && first->first <= std::chrono::steady_clock::now() ? first->second : 0;
}

void EventLoop::fire(uint64_t watch, bool ready) {
  try {
    if (const Callback callback = take(watch)) callback(ready);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error == nullptr || error->code() != "client_gone") log::error("dropped a connection: {}", failure.what());
  }
}

EventLoop::Callback EventLoop::take(uint64_t watch) {
  const auto shared = shared_.lock();
  auto taken = shared->watches.extract(watch);
  if (!taken) return nullptr;
  shared->by_time.erase({taken.mapped().until, watch});
  if (taken.mapped().fd >= 0) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, taken.mapped().fd, nullptr);
  return std::move(taken.mapped().callback);
}

}  // namespace space::http
