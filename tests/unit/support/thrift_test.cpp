#include "support/base/thrift.hpp"

#include "support/base/guarded.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("a worker that retires leaves its pool, and takes no other along") {
  Guarded<std::vector<std::jthread>> pool;
  const auto stay = [](const std::stop_token& stop) { Deadline(1h, stop).pause(1h); };
  const std::thread::id staying = pool.lock()->emplace_back(stay).get_id();

  for (int worker = 0; worker < 3; ++worker) pool.lock()->emplace_back([&pool] { retire_from(*pool.lock()); });
  wait_until("the three have left", [&] { return pool.lock()->size() == 1; });
  // This thread is none of the pool's.
  retire_from(*pool.lock());

  const auto left = pool.lock();
  REQUIRE(left->size() == 1);
  CHECK(left->front().get_id() == staying);
}

}  // namespace
}  // namespace space::test
