#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/access/policy_book.hpp"
#include "support/base/text.hpp"
#include "support/policy/matcher.hpp"
#include "tests/kit/random_fleets.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::array kHosts{"a.test", "b.test", "c.test"};
constexpr std::array kPolicies{"e1", "e2", "e3"};

std::string some_of(RandomFleets& random, const std::array<const char*, 3>& names, int one_in) {
  Lines chosen;
  for (const char* name : names) {
    if (random.below(one_in) == 0) chosen.emplace_back(name);
  }
  return "[" + join(chosen, ", ") + "]";
}

// Denials move between policies, users swap them, and a template may be built with one that its users leave.
std::string random_fleet(RandomFleets& random) {
  Lines policies;
  for (const char* name : kPolicies) {
    const std::string allow = some_of(random, kHosts, 2);
    policies.push_back(fmt::format("{}: {{allow: {}, deny: {}}}", name, allow, some_of(random, kHosts, 4)));
  }
  Lines sandboxes;
  for (int index = 2 + random.below(2); index > 0; --index) {
    sandboxes.push_back(fmt::format("s{}: {{template: t, egress: {}}}", index, some_of(random, kPolicies, 2)));
  }
  std::string text = fmt::format("egress: {{{}}}\nsandboxes: {{{}}}\n", join(policies, ", "), join(sandboxes, ", "));
  const int revision = 1 + (random.below(4) / 3);
  text += fmt::format("templates: {{t: {{from: {{builtin: busybox}}, revision: {}, egress: {}}}}}\n", revision,
                      some_of(random, kPolicies, 2));
  return text + fmt::format("pools: {{p: {{template: t, warm: 1, egress: {}}}}}\n", some_of(random, kPolicies, 2));
}

// What a node lets each sandbox and pool reach, as goals arrive.
class Enforcer {
 public:
  using Reach = std::map<std::string, std::set<std::string>>;  // hosts, by the user's id

  void take(const wire::Goal& goal) {
    if (goal.absent) {
      book_.drop(goal.id);
      reach_.erase(goal.id);
    } else if (goal.kind == "egress") {
      book_.set_policy(goal.id, goal.generation, goal.along_with, from_json<policy::Policy>(goal.spec));
    } else if (goal.kind == "template") {
      book_.set_user(goal.id, goal.generation, from_json<Lines>(goal.spec["policies"]));
    } else {
      book_.set_user(goal.id, goal.generation, from_json<Lines>(goal.spec["machine"]["policies"]));
      reach_[goal.id];
    }
    for (auto& [id, hosts] : reach_) {
      std::vector<policy::Policy>& policies = had_[id];
      policies = book_.policies_of(id, policies);
      hosts.clear();
      for (const char* host : kHosts) {
        if (policy::decide(policies, host, 443).allowed()) hosts.insert(host);
      }
    }
  }

  const Reach& reach() const { return reach_; }
  bool is_settled() const {
    return std::ranges::all_of(
        reach_, [&](const auto& user) { return book_.policies_of(user.first, {}) == had_.at(user.first); });
  }

 private:
  agent::PolicyBook book_;
  std::map<std::string, std::vector<policy::Policy>> had_;
  Reach reach_;
};

// How many times, between two goals, a user had neither its new access nor a part of its old.
int mixes_in(const std::vector<wire::Goal>& goals, size_t second_apply) {
  Enforcer node;
  std::vector<Enforcer::Reach> moments;
  for (size_t index = 0; index < goals.size(); ++index) {
    node.take(goals[index]);
    if (index + 1 >= second_apply) moments.push_back(node.reach());
  }
  REQUIRE(node.is_settled());
  int mixes = 0;
  for (const Enforcer::Reach& moment : moments) {
    for (const auto& user : moment) {
      const auto before = moments.front().find(user.first);
      const auto after = moments.back().find(user.first);
      const bool is_old = before != moments.front().end() && std::ranges::includes(before->second, user.second);
      const bool is_new = after != moments.back().end() && after->second == user.second;
      mixes += static_cast<int>(!is_old && !is_new);
    }
  }
  return mixes;
}

TEST_CASE("at every step of an apply, each sandbox has its new access or a part of its old") {
  int mixes_if_untold = 0;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    RandomFleets random(seed);
    const std::string first = random_fleet(random);
    const std::string second = random_fleet(random);
    INFO("seed " << seed << "\n" << first << "\n" << second);
    TestFleet fleet;
    fleet.apply(first);
    const size_t second_apply = fleet.node.world()->reached.size();
    fleet.parallelism = 1 + random.below(4);
    fleet.apply(second);

    std::vector<wire::Goal> goals = fleet.node.world()->reached;
    REQUIRE(mixes_in(goals, second_apply) == 0);
    for (wire::Goal& goal : goals) goal.along_with.clear();
    mixes_if_untold += mixes_in(goals, second_apply);
  }
  CHECK(mixes_if_untold > 0);
}

TEST_CASE("a sandbox whose own step fails loses what its policy gives up, and gains nothing") {
  TestFleet fleet;
  fleet.apply(R"(
    egress: {web: {allow: [a.test, c.test]}}
    sandboxes: {leaves: {template: tiny, egress: web}, stays: {template: tiny, egress: web}})");
  fleet.node.world()->failing = {"sandbox.leaves"};

  const Run run = fleet.apply(R"(
    egress: {web: {allow: [b.test, c.test]}}
    sandboxes: {leaves: {template: tiny}, stays: {template: tiny, egress: web}})");

  CHECK(run.done == Lines{"update egress.web"});
  Enforcer node;
  const std::vector<wire::Goal> goals = fleet.node.world()->reached;
  for (const wire::Goal& goal : goals) node.take(goal);
  CHECK(node.reach().at(fleet.id_of("sandbox.leaves")) == std::set<std::string>{"c.test"});
  CHECK(node.reach().at(fleet.id_of("sandbox.stays")) == std::set<std::string>{"b.test", "c.test"});
}

}  // namespace
}  // namespace space::test
