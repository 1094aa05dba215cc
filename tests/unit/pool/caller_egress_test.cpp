#include "agent/access/caller_egress.hpp"

#include <array>
#include <random>

#include "support/policy/matcher.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using policy::HostPattern;
using policy::PathPattern;
using policy::Rule;
using Policies = std::vector<policy::Policy>;

constexpr std::array kHosts{"a.test", "x.a.test", "*.a.test", "*.test", "*"};
constexpr std::array kMethods{"GET", "HEAD", "POST"};
constexpr std::array kPatterns{"/**", "/a", "/a/**", "/*/b", "/a/*", "/a/b/**", "/*/*/c", "/a/"};

Rule random_rule(std::mt19937& random) {
  Rule rule{.host = HostPattern::parse(kHosts.at(random() % kHosts.size()))};
  if (random() % 4 == 0) rule.ports = {443};
  if (random() % 3 == 0) rule.methods = {kMethods.at(random() % kMethods.size())};
  if (random() % 2 == 0) rule.paths = {PathPattern::parse(kPatterns.at(random() % kPatterns.size()))};
  return rule;
}

std::vector<Rule> random_rules(std::mt19937& random, size_t most) {
  std::vector<Rule> rules(random() % (most + 1));
  for (Rule& rule : rules) rule = random_rule(random);
  return rules;
}

TEST_CASE("a claim may make a request exactly if both its pool and its caller allow it") {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    std::mt19937 random(seed);
    const Policies pools{{.allow = random_rules(random, 4), .deny = random_rules(random, 1)}};
    const Policies callers{{.allow = random_rules(random, 3), .deny = random_rules(random, 1)}};
    wire::Terms terms{.policies = pools};
    agent::hold_to({callers[0].allow, callers[0].deny}, terms);
    int disagreements = 0;
    for (const char* host : {"a.test", "x.a.test", "y.a.test", "example.com"}) {
      for (const char* path : {"/", "/a", "/a/", "/a/b", "/x/b", "/a/b/c", "/a/x/c"}) {
        const policy::Request request{host, static_cast<uint16_t>(random() % 2 == 0 ? 80 : 443),
                                      kMethods.at(random() % kMethods.size()), policy::normalize_path(path)};
        const bool both = decide(pools, request).allowed() && decide(callers, request).allowed();
        disagreements += static_cast<int>(decide(terms.policies, request).allowed() != both);
      }
    }
    INFO("seed " << seed);
    CHECK(disagreements == 0);
  }
}

Rule kept(std::string_view host) { return {.host = HostPattern::parse(host), .ports = {}}; }

TEST_CASE("a kept rule goes its pool's way, and a credential that nothing uses is not given") {
  const Rule api{.host = HostPattern::parse("api.test"), .upstream = "127.0.0.1:1", .credential = "credential.api"};
  const Rule git{.host = HostPattern::parse("git.test"), .ports = {22}, .protocol = policy::Protocol::kTcp};
  const wire::Terms pools{.policies = {{.allow = {api, git}}}, .grants = {{.use = {.name = "credential.api"}}}};
  const auto left = [&](const wire::Narrowing& narrowing) {
    wire::Terms terms = pools;
    agent::hold_to(narrowing, terms);
    return std::pair(terms.policies.front().allow, terms.grants.size());
  };
  CHECK(left({}) == std::pair(std::vector{api, git}, size_t{1}));
  CHECK(left({.allow = {{kept("api.test")}}}) == std::pair(std::vector{api}, size_t{1}));
  CHECK(left({.allow = {{kept("git.test")}}}) == std::pair(std::vector{git}, size_t{0}));
  Rule unenforceable = kept("git.test");
  unenforceable.methods = {"GET"};
  CHECK(left({.allow = {{unenforceable}}}).first.empty());
}

TEST_CASE("what a caller names beyond its pool is told") {
  const Policies pools{{.allow = {{.host = HostPattern::parse("*.a.test"), .paths = {PathPattern::parse("/pub/**")}}},
                        .deny = {kept("ads.a.test")}}};
  const auto why = [&](const Rule& rule) { return agent::why_beyond({.allow = {{rule}}}, pools).value_or("within"); };
  Rule rule = kept("x.a.test");
  CHECK(why(rule) == "within");
  rule.paths = {PathPattern::parse("/pub/*/b")};
  CHECK(why(rule) == "within");
  rule.ports = {443, 8080};
  CHECK(why(rule) == "the pool's egress does not allow port 8080 of x.a.test");
  rule.ports = {};
  rule.paths = {PathPattern::parse("/*/b")};
  CHECK(why(rule) == "the pool's egress does not allow all of x.a.test/*/b");
  for (const char* host : {"a.test", "*.test", "ads.a.test"}) {
    CHECK(why(kept(host)) == std::string("the pool's egress does not allow ") + host);
  }
}

}  // namespace
}  // namespace space::test
