#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <stop_token>

#include "support/base/deadline.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// Bounds work that can wait: so many at once, with a gap between two starts. Any thread may call it.
class Pace {
 public:
  Pace(int at_once, Duration gap) : at_once_(at_once), gap_(gap) {}

  // Runs `work` on the caller's thread when its turn has come. Throws "cancelled" if the stop comes first.
  void run(const std::stop_token& stop, const std::function<void()>& work);

 private:
  struct Turns {
    int running = 0;
    std::deque<uint64_t> waiting;  // in the order of their coming, so that a busy pool starves no other
    uint64_t next_ticket = 0;
    std::chrono::steady_clock::time_point next_start;
  };

  int at_once_;
  Duration gap_;
  Guarded<Turns> turns_;
  std::condition_variable_any changed_;
};

}  // namespace space::agent
