#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "support/base/fd.hpp"
#include "support/base/guarded.hpp"

namespace space::http {

// A thread that waits on many descriptors. Any thread may call it.
class EventLoop {
 public:
  using Time = std::chrono::steady_clock::time_point;
  // Called once, on the loop's thread, where it must not wait: with false if the time came first.
  using Callback = std::function<void(bool ready)>;

  EventLoop();
  ~EventLoop() { stop(); }

  // `events` are as poll's; with a negative `fd` it only waits for the time. A descriptor has one watch at a time, and
  // stays open until that has ended.
  uint64_t watch(int fd, short events, Time until, Callback callback);
  // Does nothing once the callback has begun.
  void forget(uint64_t watch) { take(watch); }
  // Ends the thread, and drops the watches.
  void stop();

 private:
  struct Watch {
    int fd = -1;
    Time until;
    Callback callback;
  };
  struct Shared {
    uint64_t last = 0;
    std::map<uint64_t, Watch> watches;
    std::set<std::pair<Time, uint64_t>> by_time;
    Time wakes_at = Time::min();
  };

  void run(const std::stop_token& stop);
  int milliseconds_to_sleep();
  uint64_t next_overdue();
  void fire(uint64_t watch, bool ready);
  Callback take(uint64_t watch);

  Fd epoll_;
  Fd bell_;
  Guarded<Shared> shared_;
  std::jthread thread_;
};

}  // namespace space::http
