#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

namespace space {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;

// Bounds a wait: by time, and by a request to stop.
class Deadline {
 public:
  // Implicit, so that a call can say `ping(5s)`.
  template <typename Rep, typename Period>
  Deadline(std::chrono::duration<Rep, Period> limit, std::stop_token stop = {})
      : end_(std::chrono::steady_clock::now() + limit), stop_(std::move(stop)) {}

  bool expired() const { return stop_.stop_requested() || std::chrono::steady_clock::now() >= end_; }
  Duration remaining() const;
  std::chrono::steady_clock::time_point end() const { return end_; }
  const std::stop_token& stop() const { return stop_; }

  // The earlier of this deadline and `limit` from now.
  Deadline at_most(Duration limit) const;
  // Sleeps for `interval` between two tries. False if the deadline came first.
  bool pause(Duration interval) const;
  // Once expired, throws "timed out <doing>" with the code "timeout", or the code "cancelled" after a stop.
  void check(std::string_view doing) const;

 private:
  std::chrono::steady_clock::time_point end_;
  std::stop_token stop_;
};

}  // namespace space
