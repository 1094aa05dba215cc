#include "tests/kit/random_fleets.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

// False if it was killed.
bool try_apply(TestFleet& fleet, const std::string& manifest, const planner::PlanOptions& options = {}) {
  try {
    fleet.apply(manifest, options);
    return true;
  } catch (const Error& error) {
    REQUIRE_THAT(error.cause(), contains("killed"));
    return false;
  }
}

// All that state says, with addresses in place of ids.
Lines recorded(const TestFleet& fleet) {
  const planner::FleetState state = fleet.state.read();
  Lines lines{to_json(state.outputs).dump(), to_json(state.checks).dump()};
  for (const planner::Record& record : state.records) {
    std::set<std::string> uses;
    for (const std::string& id : record.uses) uses.insert(fleet.state.rows.at(id).address.text());
    lines.push_back(Json::array({record.address.text(), record.attributes, to_json(Lines(uses.begin(), uses.end())),
                                 to_json(record.depends_on), to_json(record.lifecycle), name_of(record.status)})
                        .dump());
  }
  return lines;
}

void check_converges(TestFleet& fleet, const std::string& manifest) {
  fleet.state.moments_left = -1;
  fleet.node.world()->replies_left = -1;
  fleet.node.world()->failing = {};
  fleet.apply(manifest);

  TestFleet fresh;
  fresh.apply(manifest);
  REQUIRE(fleet.node.contents() == fresh.node.contents());
  REQUIRE(recorded(fleet) == recorded(fresh));
  REQUIRE_FALSE(fleet.plan(manifest)->plan.has_changes());
}

TEST_CASE("applying one manifest and then another ends as the second alone does, with an empty plan") {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    RandomFleets fleets(seed);
    const std::string first = fleets.next();
    const std::string second = fleets.next();
    INFO("seed " << seed << "\n" << first << "\n" << second);
    TestFleet fleet;
    fleet.apply(first);
    check_converges(fleet, second);
  }
}

TEST_CASE("whatever was applied, an import rebuilds state as it was") {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    INFO("seed " << seed);
    RandomFleets fleets(seed);
    TestFleet fleet;
    fleet.apply(fleets.next());
    const std::string manifest = fleets.next();
    fleet.apply(manifest);
    const Lines before = recorded(fleet);
    fleet.state = {};

    fleet.import(manifest);

    REQUIRE(recorded(fleet) == before);
    REQUIRE_FALSE(fleet.plan(manifest)->plan.has_changes());
  }
}

// A process that is killed and a connection that is cut look alike to state: the commit either happened or did not.
TEST_CASE("an apply that is killed or cut off at any step boundary is finished by the next") {
  for (unsigned seed = 1; seed <= 8; ++seed) {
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

TEST_CASE("an apply whose replies are lost from any step on is finished by the next") {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    RandomFleets fleets(seed);
    const std::string first = fleets.next();
    const std::string second = fleets.next();
    bool ran_to_its_end = false;
    for (int replies = 0; !ran_to_its_end; ++replies) {
      INFO("seed " << seed << ", replies " << replies << "\n" << first << "\n" << second);
      TestFleet fleet;
      fleet.apply(first);
      fleet.node.world()->replies_left = replies;
      ran_to_its_end = fleet.apply(second).failed.empty();
      check_converges(fleet, replies % 2 == 0 ? second : first);
    }
  }
}

TEST_CASE("after any run of kills, failures, lost replies, targets and replacements, one apply converges") {
  for (unsigned seed = 1; seed <= 150; ++seed) {
    INFO("seed " << seed);
    RandomFleets fleets(seed);
    TestFleet fleet;
    const Lines fragile{"template.t1", "egress.e1", "sandbox.a[0]", "pool.p", "none"};
    for (int round = 0; round < 5; ++round) {
      fleet.parallelism = 1 + fleets.below(6);
      fleet.state.moments_left = fleets.below(50);
      fleet.node.world()->replies_left = fleets.below(15);
      fleet.node.world()->failing = {fragile[fleets.below(fragile.size())]};
      const std::vector<planner::PlanOptions> options{{},
                                                      {},
                                                      {.targets = {"template.t1"}},
                                                      {.targets = {"template.*"}},
                                                      {.replace = {"template.t1"}},
                                                      {.targets = {"sandbox.a"}},
                                                      {.replace = {"sandbox.a"}}};
      const std::string manifest = fleets.next();
      try_apply(fleet, manifest, options[fleets.below(options.size())]);
    }
    check_converges(fleet, seed % 5 == 0 ? "" : fleets.next());
  }
}

}  // namespace
}  // namespace space::test
