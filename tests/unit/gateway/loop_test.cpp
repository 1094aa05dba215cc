#include "agent/gateway/loop.hpp"

#include <algorithm>
#include <functional>
#include <list>
#include <utility>

#include "agent/gateway/meter.hpp"
#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

// Always has more to do.
class Busy final : public Job {
 public:
  Busy(Lane& lane, std::function<void(const Job&)> work) : Job(lane), work_(std::move(work)) { wake(); }

 private:
  void run() override {
    work_(*this);
    wake();
  }

  std::function<void(const Job&)> work_;
};

TEST_CASE("a VM with many connections and long runs leaves as much time to a VM with one") {
  Loop loop;
  Lane greedy(loop);
  Lane modest(loop);
  int greedy_runs = 0;
  Time modest_since = Time::max();
  Time::duration modest_time{};
  std::list<Busy> jobs;
  while (jobs.size() < 100)
    jobs.emplace_back(greedy, [&](const Job& job) {
      modest_time += job.now() - std::min(job.now(), std::exchange(modest_since, Time::max()));
      while (Time::clock::now() < job.now() + 5ms) {
      }
      if (++greedy_runs == 5) loop.stop();
    });
  jobs.emplace_back(modest, [&](const Job& job) {
    modest_since = std::min(modest_since, job.now());
    while (!job.must_yield()) {
    }
  });
  loop.run();
  // Only the least time is checked, which holds however slow the machine is.
  CHECK(modest_time >= 4 * 5ms);
}

TEST_CASE("a meter lets a period's worth through at once, and then a steady number") {
  Meter meter(3, 60s);
  const Time start = Time::clock::now();
  for (int taken = 0; taken < 3; ++taken) CHECK(meter.take(start));
  CHECK_FALSE(meter.take(start));
  CHECK(meter.wait_for_one(start + 5s) == 15s);
  CHECK(meter.take(start + 20s));
  CHECK_FALSE(meter.take(start + 20s));

  meter.set(3, 60s);
  CHECK_FALSE(meter.take(start + 20s));
  CHECK(meter.reserve(6, start + 20s) - start > 139s);
}

}  // namespace
}  // namespace space::gateway
