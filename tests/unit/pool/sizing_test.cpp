#include <atomic>
#include <thread>

#include "agent/pool/demand.hpp"
#include "agent/pool/headroom.hpp"
#include "agent/pool/pace.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::Demand;
using agent::wanted_members;

constexpr Demand::Time kStart{1000s};

TEST_CASE("demand is the busiest five seconds of the last minute") {
  Demand demand;
  CHECK(demand.peak(kStart) == 0);
  for (int second = 0; second < 30; ++second) demand.note_claim(kStart + (second * 1s));
  CHECK(demand.peak(kStart + 30s) == 5);
  for (int count = 0; count < 20; ++count) demand.note_claim(kStart + 40s);
  CHECK(demand.peak(kStart + 40s) == 20);
  CHECK(demand.peak(kStart + 99s) == 20);
  CHECK(demand.peak(kStart + 100s) == 0);
}

TEST_CASE("a pool wants its demand, within its warm and what claims leave of its max") {
  const wire::PoolSpec range{.warm = 2, .max = 10, .warm_max = 6};
  CHECK(wanted_members(range, 0, 0) == 2);
  CHECK(wanted_members(range, 4, 0) == 4);
  CHECK(wanted_members(range, 99, 0) == 6);
  CHECK(wanted_members(range, 99, 9) == 1);
  CHECK(wanted_members(range, 99, 12) == 0);
  CHECK(wanted_members({.warm = 4, .max = 10}, 99, 0) == 4);
}

TEST_CASE("a VM starts only if it fits beside those that run and those about to, each counted once") {
  const wire::Sizes small{1, Bytes::gib(1), Bytes::gib(1)};
  agent::Headroom::Vms running{{"a", small}};
  agent::Headroom headroom({8, Bytes::gib(3), Bytes::gib(100)}, [&] { return running; });
  CHECK(headroom.reserve("b", small));
  running.emplace("b", small);
  CHECK(headroom.reserve("c", small));
  CHECK_FALSE(headroom.reserve("d", small));
  headroom.release("c");
  CHECK_FALSE(headroom.reserve("d", {7, Bytes::gib(1), Bytes::gib(1)}));
  CHECK_FALSE(headroom.reserve("d", {1, Bytes::gib(1), Bytes::gib(99)}));
  CHECK(headroom.reserve("d", small));
  CHECK_FALSE(headroom.reserve("e", small, [](const std::string& vm) { return vm == "gone"; }));
  CHECK(headroom.reserve("e", small, [](const std::string& vm) { return vm == "a"; }));
}

TEST_CASE("refills start a gap apart, never more at once than allowed, and one that waits can be stopped") {
  agent::Pace pace(1, 5ms);
  std::atomic<int> running = 0;
  std::atomic<bool> overlapped = false;
  const auto began = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> threads(6);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        pace.run({}, [&] {
          if (++running > 1) overlapped = true;
          std::this_thread::yield();
          --running;
        });
      });
    }
  }
  CHECK_FALSE(overlapped);
  CHECK(std::chrono::steady_clock::now() - began >= 25ms);

  const std::stop_source stop;
  stop.request_stop();
  pace.run({}, [&] { CHECK(error_of([&] { pace.run(stop.get_token(), [] {}); }).code() == "cancelled"); });
}

}  // namespace
}  // namespace space::test
