#pragma once

#include <chrono>
#include <cstdint>
#include <map>

#include "agent/wire/goals.hpp"

namespace space::agent {

// A pool's latest claims. It reads no clock and has no lock.
class Demand {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Refills make up for slower claims, so members need only be kept for those that come within a burst.
  static constexpr std::chrono::seconds kBurst{5};
  static constexpr std::chrono::seconds kMemory{60};

  void note_claim(Time now);
  // The most claims that have come within one burst, of those that it remembers.
  int64_t peak(Time now) const;

 private:
  std::map<int64_t, int64_t> by_second_;
};

// How many members a pool keeps ready: the peak of its demand, within its `warm` and what its claims leave of `max`.
int wanted_members(const wire::PoolSpec& pool, int64_t peak, int64_t claimed);

}  // namespace space::agent
