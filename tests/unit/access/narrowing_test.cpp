#include "agent/access/narrowing.hpp"

#include <array>
#include <random>

#include "support/policy/matcher.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Policies = std::vector<policy::Policy>;

policy::Rule random_rule(std::mt19937& random) {
  constexpr std::array kHosts{"a.test", "x.a.test", "*.a.test", "*.test", "*"};
  policy::Rule rule{.host = policy::HostPattern::parse(kHosts.at(random() % kHosts.size()))};
  if (random() % 3 == 0) rule.ports = {443};
  if (random() % 3 == 0) rule.methods = {random() % 2 == 0 ? "GET" : "POST"};
  if (random() % 3 == 0) rule.paths = {policy::PathPattern::parse(random() % 2 == 0 ? "/pub/**" : "/own/**")};
  return rule;
}

Policies random_policies(std::mt19937& random) {
  Policies policies(1 + (random() % 2));
  for (policy::Policy& policy : policies) {
    for (size_t count = random() % 4; count > 0; --count) policy.allow.push_back(random_rule(random));
    if (random() % 3 == 0) policy.deny.push_back(random_rule(random));
  }
  return policies;
}

TEST_CASE("narrowed policies allow a request exactly if both the old and the new ones do") {
  for (unsigned seed = 1; seed <= 300; ++seed) {
    std::mt19937 random(seed);
    const Policies had = random_policies(random);
    const Policies now = random_policies(random);
    const Policies both = agent::narrowed(had, now);
    INFO("seed " << seed);
    for (const char* host : {"a.test", "x.a.test", "y.a.test", "b.test", "example.com"}) {
      const policy::Request request{.host = host,
                                    .port = static_cast<uint16_t>(random() % 2 == 0 ? 80 : 443),
                                    .method = random() % 2 == 0 ? "GET" : "POST",
                                    .path = policy::normalize_path(random() % 2 == 0 ? "/pub/x" : "/own/x")};
      const auto allows = [&](const Policies& policies) { return policy::decide(policies, request).allowed(); };
      REQUIRE(allows(both) == (allows(had) && allows(now)));
    }
  }
}

}  // namespace
}  // namespace space::test
