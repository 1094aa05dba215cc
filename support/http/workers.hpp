#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "support/base/deadline.hpp"
#include "support/base/guarded.hpp"

namespace space::http {

// Threads for jobs that may wait. A job never queues behind another: it gets an idle thread or a new one.
class Workers {
 public:
  explicit Workers(size_t most) : most_(most) {}
  ~Workers() { join(); }

  // False if every thread is busy, or after close(). The job must not throw.
  bool start(std::function<void()> job);
  // Takes no more jobs, and waits until those that run have ended or the deadline comes.
  void close(const Deadline& deadline);
  void join();

 private:
  struct Shared {
    std::deque<std::function<void()>> jobs;
    std::vector<std::jthread> threads;
    size_t unfinished = 0;
    bool closed = false;
  };

  void work();

  size_t most_;
  std::condition_variable job_came_;
  std::condition_variable job_ended_;
  Guarded<Shared> shared_;
};

}  // namespace space::http
