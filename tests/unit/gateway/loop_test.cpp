#include "agent/gateway/loop.hpp"

#include <list>

#include "agent/gateway/meter.hpp"
#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

// Always has more to do, and each run takes longer than a lane's turn.
class Busy final : public Job {
 public:
  Busy(Lane& lane, std::function<void()> count) : Job(lane), count_(std::move(count)) { wake(); }

 private:
  void run() override {
    while (Time::clock::now() < now() + 1ms) {
    }
    count_();
    wake();
  }

  std::function<void()> count_;
};

TEST_CASE("a VM with many busy connections gets no more turns than a VM with one") {
  Loop loop;
  Lane greedy(loop);
  Lane modest(loop);
  int greedy_runs = 0;
  int modest_runs = 0;
  std::list<Busy> jobs;
  while (jobs.size() < 100) jobs.emplace_back(greedy, [&] { ++greedy_runs; });
  jobs.emplace_back(modest, [&] {
    if (++modest_runs == 10) loop.stop();
  });
  loop.run();
  CHECK(greedy_runs == 10);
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
