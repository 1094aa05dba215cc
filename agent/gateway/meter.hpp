#pragma once

#include <cstddef>
#include <cstdint>

#include "agent/gateway/loop.hpp"

namespace space::gateway {

// Lets through so many units in a period, which may all come at once.
class Meter {
 public:
  Meter(int64_t count, std::chrono::seconds period) { set(count, period); }
  // What was spent at another rate is forgotten.
  void set(int64_t count, std::chrono::seconds period);
  int64_t count() const { return count_; }

  // Takes one unit, if there is one.
  bool take(Time now);
  // Takes units whether there are any or not, and says from when they may be used. So those who wait form a queue.
  Time reserve(size_t units, Time now);
  void give_back(size_t units) { spent_until_ -= cost_of(units); }
  // Rounded up.
  std::chrono::seconds wait_for_one(Time now) const;

 private:
  Time::duration cost_of(size_t units) const;

  int64_t count_ = 0;
  Time::duration period_{};
  Time spent_until_;
};

// One socket's turns at a meter of bytes, in one direction.
class Throttle {
 public:
  Throttle() = default;
  Throttle(const Throttle&) = delete;
  Throttle& operator=(const Throttle&) = delete;
  ~Throttle() { used(0); }

  // Without one, all may pass.
  void meter_by(Meter& meter) { meter_ = &meter; }
  // How many of the bytes may pass now. If none, the job is woken when some may; if some, used() must follow.
  size_t allow(size_t wanted, Job& job);
  void used(size_t count);

 private:
  Meter* meter_ = nullptr;
  size_t reserved_ = 0;
  Time from_;
};

}  // namespace space::gateway
