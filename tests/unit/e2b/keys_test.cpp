#include "server/e2b/keys.hpp"

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

namespace e2b = server::e2b;

TEST_CASE("a traffic token names its key, and opens neither another sandbox nor commands and files") {
  const e2b::Keys keys(Secret("root"));
  const e2b::Grant grant{.sandbox_id = "box", .token_id = "mine"};
  const std::string token = keys.traffic_token(grant).reveal();

  CHECK(keys.open_traffic("box", token).value().token_id == "mine");
  CHECK(!keys.open_traffic("other", token));
  CHECK(!keys.open_traffic("box", "yours" + token.substr(token.find('.'))));
  CHECK(!keys.open_traffic("box", ""));
  CHECK(!keys.open("box." + token));
  CHECK(!e2b::Keys(Secret("another")).open_traffic("box", token));
}

TEST_CASE("the id that an idempotency key leads to takes the installation's secret to work out") {
  const e2b::Keys keys(Secret("root"));

  CHECK(keys.change_id("job-1") == e2b::Keys(Secret("root")).change_id("job-1"));
  CHECK(keys.change_id("job-1") != keys.change_id("job-2"));
  CHECK(keys.change_id("job-1") != e2b::Keys(Secret("another")).change_id("job-1"));
}

}  // namespace
}  // namespace space::test
