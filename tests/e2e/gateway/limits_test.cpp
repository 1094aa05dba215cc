#include <fmt/core.h>

#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

Policies limited_to(policy::Limits limits) {
  Policies policies = allowing({rule("good.test", {80, 443, 8443})});
  policies[0].limits = limits;
  return policies;
}

TEST_CASE("a policy limits the connections, the rate and the bandwidth of each sandbox apart") {
  Node node;
  const StandIn guest("vm-one");
  const StandIn sibling("vm-two");
  const std::string last = get("good.test", "/", "Connection: close\r\n");
  const auto limit_both = [&](const policy::Limits& limits) {
    for (const StandIn* each : {&guest, &sibling}) node.networks->enforce(each->with(limited_to(limits)));
  };

  limit_both({.connections = 2});
  {
    const std::array held{guest.connect(80), guest.connect(80)};
    CHECK_THAT(guest.ask(last), !contains("HTTP"));
    CHECK_THAT(sibling.ask(last), contains("site serves"));
  }

  limit_both({.rate = policy::Rate{.count = 3, .seconds = 3600}});
  CHECK(guest.curl("-o /dev/null -w '%{http_code} ' 'https://good.test/[1-4]'") == "200 200 200 429 ");
  CHECK_THAT(guest.ask(last), contains(" 429 ") && contains("Retry-After: 1") && contains("past its rate of 3/"));
  CHECK_THAT(sibling.ask(last), contains("site serves"));

  // Only the least time is checked, which holds however slow the machine is. A second's worth may pass at once.
  limit_both({.bandwidth = 200'000});
  for (const char* transfer : {"curl -s https://good.test/large | head -c 400000 | wc -c",
                               "head -c 400000 /dev/zero | curl -s --data-binary @- http://good.test/digest"}) {
    const auto start = std::chrono::steady_clock::now();
    CHECK_THAT(guest.shell(transfer), contains("400000") || contains("sha256:"));
    CHECK(std::chrono::steady_clock::now() - start >= 1s);
  }
}

TEST_CASE("a sandbox whose connections would hold too much memory loses some, and another is served") {
  Node node;
  const StandIn greedy("vm-greedy");
  const StandIn modest("vm-modest");
  for (const StandIn* each : {&greedy, &modest}) node.networks->enforce(each->with(limited_to({})));
  start_nginx(node.world);
  REQUIRE(modest.curl("https://good.test/") == "site serves good.test/\n");
  const MemoryWatch memory(node.gateway()->pid());

  CHECK(greedy.shell(python("http2_client.py hoard")) == "the connection ended\n");
  CHECK_THAT(node.gateway_log(), contains("its connections hold more than 64 MiB"));
  memory.check_growth_below(Bytes::mib(96));
  CHECK(modest.curl("https://good.test/") == "site serves good.test/\n");
}

TEST_CASE("slow: requests with long paths that wait for their server count toward a sandbox's memory") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(limited_to({})));
  start_nginx(node.world);
  REQUIRE(guest.curl("https://good.test/") == "site serves good.test/\n");
  const MemoryWatch memory(node.gateway()->pid());

  CHECK(guest.shell(python("http2_client.py long_paths")) ==
        "414 space gateway: the path and query are longer than 16384 bytes\nthe connection ended\n");
  memory.check_growth_below(Bytes::mib(96));
}

}  // namespace
}  // namespace space::test
