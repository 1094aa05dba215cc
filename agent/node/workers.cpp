#include "agent/node/workers.hpp"

#include <atomic>

#include "support/base/deadline.hpp"
#include "support/base/log.hpp"

namespace space::agent {

Workers::Workers(size_t count) {
  threads_.reserve(count);
  while (threads_.size() < count) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::add(std::function<void()> job) {
  jobs_.lock()->push_back(std::move(job));
  arrived_.notify_one();
}

void Workers::work(const std::stop_token& stop) {
  while (true) {
    std::function<void()> job;
    {
      auto jobs = jobs_.lock();
      arrived_.wait(jobs.hold(), stop, [&] { return !jobs->empty(); });
      if (stop.stop_requested()) return;
      job = std::move(jobs->front());
      jobs->pop_front();
    }
    job();
  }
}

void for_each_index(size_t count, const std::function<void(size_t)>& action) {
  constexpr size_t kMostThreads = 512;
  std::atomic<size_t> next = 0;
  Guarded<std::exception_ptr> failure;
  std::stop_source all_begun;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        action(index);
      } catch (...) {
        if (const auto first = failure.lock(); !*first) *first = std::current_exception();
      }
    }
    all_begun.request_stop();
  };
  std::vector<std::jthread> threads;
  threads.emplace_back(work);
  for (size_t seen = 0; Deadline(1h, all_begun.get_token()).pause(10ms);) {
    if (std::exchange(seen, next) == next && threads.size() < kMostThreads) threads.emplace_back(work);
  }
  threads.clear();
  if (const auto thrown = failure.copy()) std::rethrow_exception(thrown);
}

std::jthread repeat_every(Duration interval, std::function<void()> action) {
  return std::jthread([interval, action = std::move(action)](const std::stop_token& stop) {
    std::string last_failure;
    while (Deadline(24h, stop).pause(interval)) {
      try {
        action();
        last_failure.clear();
      } catch (const std::exception& failure) {
        if (std::exchange(last_failure, failure.what()) != failure.what()) log::error("{}", failure.what());
      }
    }
  });
}

}  // namespace space::agent
