#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <stop_token>
#include <thread>
#include <vector>

#include "support/base/guarded.hpp"

namespace space::agent {

// Up to so many threads, made as they are needed, that run jobs in order.
// Jobs must not throw. Those still queued at the end are dropped.
class Workers {
 public:
  explicit Workers(size_t most) : most_(most) {}
  ~Workers();

  void add(std::function<void()> job);

 private:
  void work(const std::stop_token& stop);

  struct Queue {
    std::deque<std::function<void()>> jobs;
    std::vector<std::jthread> threads;
    size_t idle = 0;
    bool closed = false;
  };

  size_t most_;
  std::condition_variable_any arrived_;
  Guarded<Queue> queue_;
};

// Calls `action` with each index below `count`, in order, and adds a thread whenever those at work are all stuck.
// So quick work costs one thread, and calls that wait out a time limit wait together. Throws what the first one threw.
void for_each_index(size_t count, const std::function<void(size_t)>& action);

// Calls `action` at each interval until the thread is dropped. What it throws is logged.
std::jthread repeat_every(std::chrono::milliseconds interval, std::function<void()> action);

}  // namespace space::agent
