#include "support/policy/matcher.hpp"

#include "tests/kit/catch.hpp"

namespace space::policy {
namespace {

using Policies = std::vector<Policy>;

Rule rule(std::string_view host, std::vector<uint16_t> ports = {80, 443}, std::string upstream = {}) {
  return {HostPattern::parse(host), std::move(ports), std::move(upstream)};
}

std::string verdict(const Policies& policies, std::string_view host, uint16_t port) {
  return explain(decide(policies, host, port), policies);
}

TEST_CASE("only a listed host and port is allowed, and the decision names its policy and rule") {
  const Policies policies{{"egress.a", {rule("good.test")}}, {"egress.b", {rule("*.good.test", {8443})}}};
  CHECK(verdict(policies, "good.test", 443) == "allowed by egress.a (good.test)");
  CHECK(verdict(policies, "x.good.test", 8443) == "allowed by egress.b (*.good.test)");
  CHECK(verdict(policies, "good.test", 8443) == "not allowed by egress.a or egress.b");
  CHECK(verdict({}, "good.test", 443) == "not allowed by any policy");
}

TEST_CASE("a deny wins across policies, in any order and over a more exact allow") {
  Policies policies{{"egress.a", {rule("ads.good.test")}}, {"egress.b", {}, {rule("*.good.test")}}};
  CHECK(verdict(policies, "ads.good.test", 80) == "denied by egress.b (*.good.test)");
  std::swap(policies[0], policies[1]);
  CHECK(verdict(policies, "ads.good.test", 80) == "denied by egress.b (*.good.test)");
}

TEST_CASE("a deny covers the ports that it lists, or all if it lists none") {
  const Policies policies{{"egress.a", {rule("*.test", {80, 8080})}, {rule("a.test", {80}), rule("b.test", {})}}};
  CHECK_FALSE(decide(policies, "a.test", 80).allowed());
  CHECK(decide(policies, "a.test", 8080).allowed());
  CHECK_FALSE(decide(policies, "b.test", 8080).allowed());
  CHECK(allows_host(policies, "a.test"));
  CHECK_FALSE(allows_host(policies, "b.test"));
  CHECK_FALSE(allows_host(Policies{{"egress.a", {rule("a.test", {})}}}, "a.test"));
}

TEST_CASE("rules conflict when they would send one host and port to two places") {
  const auto conflicts = [](const Rule& first, const Rule& second) {
    return find_conflicts(Policies{{"egress.a", {first}}, {"egress.b", {second}}}).size();
  };
  const Rule mirror = rule("*.good.test", {80}, "mirror.test:80");
  CHECK(conflicts(mirror, rule("a.good.test")) == 1);
  CHECK(conflicts(rule("*.test"), mirror) == 1);
  CHECK(conflicts(mirror, rule("*.a.good.test", {80}, "mirror.test:81")) == 1);
  CHECK(conflicts(mirror, mirror) == 0);
  CHECK(conflicts(mirror, rule("good.test")) == 0);
  CHECK(conflicts(mirror, rule("a.good.test", {443})) == 0);
}

}  // namespace
}  // namespace space::policy
