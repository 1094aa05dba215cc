#include "agent/node/workers.hpp"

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
