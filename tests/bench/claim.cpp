#include <fmt/core.h>

#include <thread>

#include "support/base/error.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/served_pool.hpp"

namespace space::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kWarm = 4;
constexpr int kMax = 50;
constexpr int kColdRuns = 9;
constexpr Duration kDrainTime = 20s;
// Just off a second, so that the claims meet every phase of the chores that the agent and the server do each second.
constexpr Duration kPeriod = 995ms;

void use(const ServedPool& pool, const std::string& id, const std::string& owner) {
  if (pool.run(id, "printf %s $OWNER") != owner)
    throw Error("bench_failed", "a sandbox lacks its caller's environment");
}

void claim_each_second(const ServedPool& pool, Figures& figures) {
  const int count = rounds(200);
  Samples claims;
  Samples results;
  int warm = 0;
  auto next = Clock::now();
  for (int round = 0; round < count; ++round) {
    std::this_thread::sleep_until(next += kPeriod);
    const std::string owner = std::to_string(round);
    const auto start = Clock::now();
    const Json sandbox = pool.claim(owner);
    claims.add(ms_since(start));
    use(pool, sandbox["id"].as_string(), owner);
    results.add(ms_since(start));
    warm += static_cast<int>(sandbox["warm"].as_bool());
    pool.release(sandbox["id"].as_string());
  }
  figures.add("claims at one a second that were warm", fmt::format("{} of {}", warm, count));
  figures.add("create, median", in_ms(claims.median()), "10 ms", claims.median() <= 10);
  figures.add("create, 90th percentile", in_ms(claims.percentile(90)), "20 ms", claims.percentile(90) <= 20);
  figures.add("create and a first command's result, median", in_ms(results.median()));
  figures.add("the same, 90th percentile", in_ms(results.percentile(90)));
}

// Takes each member as soon as it is ready, so that the refill sets the pace. The first ones were ready before.
void claim_as_fast_as_it_refills(const ServedPool& pool, Figures& figures) {
  pool.await_ready(kWarm);
  int warm = -kWarm;
  const auto start = Clock::now();
  while (Clock::now() < start + kDrainTime) {
    if (pool.call("GET", "/v1/pools")["items"].items().at(0)["ready"] == 0) {
      std::this_thread::sleep_for(20ms);
      continue;
    }
    const Json sandbox = pool.claim("drain");
    warm += static_cast<int>(sandbox["warm"].as_bool());
    pool.release(sandbox["id"].as_string());
  }
  figures.add("highest rate of warm claims", fmt::format("{:.1f} a second", 1000 * warm / ms_since(start)));
}

void claim_from_empty(const ServedPool& pool, Figures& figures) {
  pool.resize(0, kMax);
  Samples claims;
  Samples results;
  for (int round = 0; round < kColdRuns; ++round) {
    const auto start = Clock::now();
    const Json sandbox = pool.claim("cold");
    claims.add(ms_since(start));
    use(pool, sandbox["id"].as_string(), "cold");
    results.add(ms_since(start));
    if (sandbox["warm"].as_bool()) throw Error("bench_failed", "an empty pool gave a warm member");
    pool.release(sandbox["id"].as_string());
  }
  figures.add("create with the pool empty, median", in_ms(claims.median()));
  figures.add("the same and a first command's result", in_ms(results.median()));
}

}  // namespace

void bench_claim(Figures& figures) {
  const ServedPool pool(kWarm, kMax);
  pool.await_ready(kWarm);
  claim_each_second(pool, figures);
  claim_as_fast_as_it_refills(pool, figures);
  claim_from_empty(pool, figures);
}

}  // namespace space::bench
