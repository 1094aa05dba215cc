#include <fmt/core.h>

#include <random>

#include "support/base/text.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

// Few names and few values, so that two random fleets have much in common.
class RandomFleets {
 public:
  explicit RandomFleets(unsigned seed) : random_(seed) {}

  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  std::string next() {
    const Lines policies = some_of({"e1", "e2"});
    Lines templates = some_of({"t2"});
    templates.emplace_back("t1");
    const auto egress = [&] { return fmt::format("egress: [{}]", join(some_of(policies), ", ")); };
    const auto machine = [&] {
      const std::string& base = templates[below(templates.size())];
      return fmt::format("template: {}, {}", base, egress());
    };
    std::string text = section("egress", policies, [&] { return fmt::format("allow: [h{}.example.com]", below(2)); });
    text += section("templates", templates, [&] {
      const int recipe = below(2);
      return fmt::format("from: {{builtin: busybox}}, run: [r{}], {}", recipe, egress());
    });
    text += section("pools", some_of({"p"}), [&] { return machine() + ", warm: 1"; });
    return text + section("sandboxes", some_of({"a", "b", "c"}), [&] {
             const int count = 1 + below(2);
             return fmt::format("count: {}, {}", count, machine());
           });
  }

 private:
  Lines some_of(Lines names) {
    std::erase_if(names, [&](const std::string& /*name*/) { return below(3) == 0; });
    return names;
  }

  static std::string section(std::string_view title, const Lines& names, const std::function<std::string()>& body) {
    Lines entries;
    for (const std::string& name : names) entries.push_back(fmt::format("{}: {{{}}}", name, body()));
    return names.empty() ? "" : fmt::format("{}: {{{}}}\n", title, join(entries, ", "));
  }

  std::mt19937 random_;
};

// False if it was killed.
bool try_apply(TestFleet& fleet, const std::string& manifest) {
  try {
    fleet.apply(manifest);
    return true;
  } catch (const Error& error) {
    REQUIRE(error.cause().starts_with("killed"));
    return false;
  }
}

void check_converges(TestFleet& fleet, const std::string& manifest) {
  fleet.state.moments_left = -1;
  fleet.node.world()->replies_left = -1;
  fleet.node.world()->failing = {};
  fleet.apply(manifest);

  TestFleet fresh;
  fresh.apply(manifest);
  REQUIRE(fleet.node.contents() == fresh.node.contents());
  REQUIRE(fleet.state.rows.size() == fresh.state.rows.size());
  REQUIRE(fleet.plan(manifest)->changes().empty());
}

TEST_CASE("an apply that is killed at any step boundary is finished by the next") {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    RandomFleets fleets(seed);
    const std::string first = fleets.next();
    const std::string second = fleets.next();
    bool ran_to_its_end = false;
    for (int moment = 0; !ran_to_its_end; ++moment) {
      INFO("seed " << seed << ", moment " << moment << "\n" << first << "\n" << second);
      TestFleet fleet;
      fleet.apply(first);
      fleet.parallelism = 1;
      fleet.state.moments_left = moment;
      ran_to_its_end = try_apply(fleet, second);
      check_converges(fleet, moment % 4 < 2 ? second : first);
    }
  }
}

TEST_CASE("after any run of kills, failures and lost replies, one apply converges") {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    INFO("seed " << seed);
    RandomFleets fleets(seed);
    TestFleet fleet;
    const Lines fragile{"template.t1", "egress.e1", "sandbox.a[0]", "pool.p", "none"};
    for (int round = 0; round < 5; ++round) {
      fleet.parallelism = 1 + fleets.below(6);
      fleet.state.moments_left = fleets.below(50);
      fleet.node.world()->replies_left = fleets.below(15);
      fleet.node.world()->failing = {fragile[fleets.below(fragile.size())]};
      try_apply(fleet, fleets.next());
    }
    check_converges(fleet, seed % 5 == 0 ? "" : fleets.next());
  }
}

}  // namespace
}  // namespace space::test
