#pragma once

#include <sys/epoll.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "support/base/fd.hpp"

// What the daemon's one thread waits for. A turn costs nothing for the descriptors, timers and calls that are idle.
namespace space::guest {

using Clock = std::chrono::steady_clock;

// Waits for the first descriptor or timer, and calls the handlers of all that are ready.
void turn_loop();

// Cut to a length that the clock's arithmetic cannot overflow on.
Duration from_milliseconds(uint64_t count);

class Timer {
 public:
  // The handler may destroy its timer.
  explicit Timer(std::function<void()> on_due) : on_due_(std::move(on_due)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  // Takes the place of an earlier setting. With no delay it is due in the next turn, so after this one's replies.
  void set(Clock::duration delay);
  void cancel();

 private:
  friend void turn_loop();
  using Queue = std::multimap<Clock::time_point, Timer*>;

  static inline Queue queue;
  std::function<void()> on_due_;
  std::optional<Queue::iterator> place_;
};

// A descriptor that never blocks, and what to do when it is ready.
class WatchedFd {
 public:
  // The handler gets the epoll events. It may close the descriptor, and must not destroy this object.
  WatchedFd(Fd fd, std::function<void(uint32_t)> on_ready);
  WatchedFd(const WatchedFd&) = delete;
  WatchedFd& operator=(const WatchedFd&) = delete;
  ~WatchedFd() { want(0); }

  // With 0, not even a hang-up is reported.
  void want(uint32_t events);
  // Gives up the descriptor and takes another, of which nothing is wanted yet.
  Fd reset(Fd fd = {});

  const Fd& fd() const { return fd_; }
  explicit operator bool() const { return static_cast<bool>(fd_); }

 private:
  friend void turn_loop();

  Fd fd_;
  std::function<void(uint32_t)> on_ready_;
  uint32_t wanted_ = 0;
  uint32_t registered_ = 0;
  Timer retry_;
};

class Listener;

// Tells the calls that wait for something that it has changed, or has gone.
class Bell {
 public:
  Bell() = default;
  Bell(const Bell&) = delete;
  Bell& operator=(const Bell&) = delete;
  ~Bell();

  void ring() const;

 private:
  friend class Listener;
  std::set<Listener*> listeners_;
};

class Listener {
 public:
  // The handler must not make or destroy a listener.
  Listener(Bell* bell, std::function<void()> on_ring);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  friend class Bell;
  Bell* bell_;
  std::function<void()> on_ring_;
};

}  // namespace space::guest
