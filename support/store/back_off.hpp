#pragma once

#include <stop_token>

#include "support/base/deadline.hpp"

namespace space::store {

struct Patience {
  int tries = 6;
  Duration first_pause = 200ms;  // it doubles
  Duration silence = 30s;        // ends one try
  Duration in_all = 60s;         // no try begins later
};

// The pauses between the tries of one call. Each is random, so that callers who failed together do not return together.
class BackOff {
 public:
  BackOff(const Patience& patience, std::stop_token stop)
      : tries_left_(patience.tries - 1), pause_(patience.first_pause), deadline_(patience.in_all, std::move(stop)) {}

  // After a try that failed. False if it was the last. Throws "cancelled" after a stop.
  bool pause();

 private:
  int tries_left_;
  Duration pause_;
  Deadline deadline_;
};

}  // namespace space::store
