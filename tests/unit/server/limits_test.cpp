#include <future>

#include "server/runtime/json_body.hpp"
#include "server/runtime/turns.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

TEST_CASE("one holder gets three quarters of the turns, and a waiter gets one that is given back") {
  server::Turns turns(4, "plans");
  const auto refusal = [&](const std::string& holder) {
    return error_of([&] { const Undo turn = turns.take(holder, 0s); }).cause();
  };
  const Undo first = turns.take("a", 0s);
  const Undo second = turns.take("a", 0s);
  std::future<void> waiter;
  {
    const Undo third = turns.take("a", 0s);
    CHECK(refusal("a") == "this caller has too many plans under way");
    const Undo last = turns.take("b", 0s);
    CHECK(refusal("b") == "the server has too many plans under way");
    waiter = std::async(std::launch::async, [&] { const Undo turn = turns.take("a", 3min); });
  }
  CHECK_NOTHROW(waiter.get());
}

TEST_CASE("a body's values are counted, and the punctuation in its strings is not") {
  CHECK(server::parse_body(R"([1, {"a": 2}])", 4).items().size() == 2);
  CHECK(error_of([] { server::parse_body(R"([1, {"a": 2}, 3])", 4); }).code() == "too_large");
  CHECK(server::parse_body(R"(["[{,\",,,"])", 2).items().size() == 1);
  CHECK(error_of([] { server::parse_body(R"(["\\", 1, 2])", 3); }).code() == "too_large");
}

TEST_CASE("a key that one object has twice is refused, however it is spelt") {
  CHECK_NOTHROW(server::parse_body(R"({"a": {"a": "b:c"}, "b:": [{"a": 1}, {"a": 2}]})", 99));
  CHECK(error_of([] { server::parse_body(R"([{"deny": ["x"], "d\u0065ny": []}])", 99); }).code() == "bad_json");
}

}  // namespace
}  // namespace space::test
