#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

namespace space::cli {

// While this lives, SIGINT and SIGTERM end the process within the 7 s that a cancelled job gets, whatever it waits for.
// The fleet's lock ends with its connection.
class Interruption {
 public:
  Interruption();

  // Until this call there is nothing to record, and a signal ends the process at once. From then on it fires the
  // token, and leaves a few seconds in which to record the results.
  std::stop_token begin_work();

 private:
  void watch(const std::stop_token& over) const;

  std::stop_token signalled_;
  std::atomic<bool> working_ = false;
  std::jthread watcher_;
};

}  // namespace space::cli
