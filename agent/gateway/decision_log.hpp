#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace space::gateway {

constexpr size_t kLogBytes = 8 << 20;

// Once the log has kLogBytes, moves its lines to the older log, whose own are lost. It copies them, because the
// gateway cannot make or rename a file.
void rotate_if_full(int log, int older_log);

// Lets through a burst of events, and after it a steady number.
class Allowance {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Allowance(int burst, int per_second) : step_(Time::duration(std::chrono::seconds(1)) / per_second), burst_(burst) {}
  bool take(Time now);

 private:
  Time::duration step_;
  int burst_;
  Time spent_until_ = Time::min();
};

// One VM's share of the gateway's log. What passes the share is only counted.
class DecisionLog {
 public:
  explicit DecisionLog(std::string id) : id_(std::move(id)) {}
  DecisionLog(const DecisionLog&) = delete;
  DecisionLog& operator=(const DecisionLog&) = delete;
  ~DecisionLog() { report_left_out(); }

  // Such as ("http", "example.com:80", "allowed by egress.web (example.com)").
  void write(std::string_view protocol, std::string_view target, std::string_view outcome);
  void report_left_out();

 private:
  std::string id_;
  Allowance allowance_{2000, 100};
  size_t left_out_ = 0;
};

}  // namespace space::gateway
