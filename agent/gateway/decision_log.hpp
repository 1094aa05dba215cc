#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "agent/journal/ring.hpp"
#include "support/policy/event.hpp"

// A gateway's three logs: lines for people on stderr, its latest decisions for `space egress log`, and the audit
// journal. All of this is for one thread.
namespace space::gateway {

// Beside the descriptors of control.hpp.
constexpr int kJournalFd = 5;
constexpr int kDecisionsFd = 6;

constexpr size_t kLogBytes = 8 << 20;
constexpr size_t kLargestFile = journal::kBlockBytes + journal::kMaxCapacity;

// Why a request is refused once record() has returned false.
constexpr std::string_view kUnrecorded =
    "the audit log has no room for this use of a credential; `space audit` makes room";

// At the gateway's start.
void open_logs();
// Each second.
void tend_logs();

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

// One VM's share of the logs. What passes the share is only counted.
class DecisionLog {
 public:
  explicit DecisionLog(std::string id);
  DecisionLog(const DecisionLog&) = delete;
  DecisionLog& operator=(const DecisionLog&) = delete;
  ~DecisionLog();

  void set_id(std::string id) { id_ = std::move(id); }
  void set_address(std::string address) { address_ = std::move(address); }
  // Comes before a credential is sent. False if the event is a use of one that could not be recorded.
  bool record(const policy::Event& event);
  void report_left_out();

 private:
  std::string id_;
  std::string address_;
  // Apart, so that a busy VM's refusals are not lost among its other requests.
  Allowance allowed_{2000, 100};
  Allowance refused_{2000, 100};
  size_t left_out_ = 0;
};

}  // namespace space::gateway
