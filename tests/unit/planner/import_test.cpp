#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFleet = R"(
  egress: {web: {allow: [a.example.com]}}
  sandboxes: {dev: {template: tiny, egress: web}, other: {template: tiny}})";

Lines addresses_of(const planner::Import& import) {
  Lines addresses;
  for (const planner::Record& record : import.change.saved) addresses.push_back(record.address.text());
  return addresses;
}

TEST_CASE("a stray is adopted with what it uses, and a plan points to the rest") {
  TestFleet fleet;
  fleet.apply(kFleet);
  fleet.state = {};

  CHECK(addresses_of(fleet.import(kFleet, {"sandbox.dev"})) == Lines{"egress.web", "sandbox.dev", "template.tiny"});

  const auto planned = fleet.plan(kFleet);
  CHECK(planned->changes() == Lines{"create sandbox.other"});
  CHECK_THAT(planned->text(), contains("`space import` adopts it"));
}

TEST_CASE("after an import the plan shows the true difference") {
  TestFleet fleet;
  fleet.apply(kFleet);
  fleet.state = {};
  const std::string_view changed = R"(
    egress: {web: {allow: [b.example.com]}}
    sandboxes: {dev: {template: tiny, egress: web, count: 1, memory: 1GiB}})";

  CHECK(addresses_of(fleet.import(changed)) == Lines{"egress.web", "sandbox.dev", "template.tiny"});
  CHECK(fleet.plan(changed)->changes() == Lines{"update egress.web", "update sandbox.dev[0]"});
}

TEST_CASE("a stray whose template was made again meanwhile moves to the new one, and is not replaced") {
  TestFleet fleet;
  fleet.apply(kFleet);
  const std::string id = fleet.id_of("sandbox.other");
  fleet.state = {};
  fleet.apply(kFleet, {.targets = {"template.tiny"}});

  fleet.import(kFleet, {"sandbox.*"});
  fleet.apply(kFleet);

  CHECK(fleet.id_of("sandbox.other") == id);
  CHECK(fleet.node.contents().size() == 4);
}

TEST_CASE("an import does not guess between two strays, and takes no address that state has") {
  TestFleet fleet;
  fleet.apply(kFleet);
  const std::string id = fleet.id_of("sandbox.dev");
  const std::string other = fleet.id_of("sandbox.other");
  const wire::Goal goal = fleet.node.world()->resources.at(id);
  fleet.node.world()->resources["sandbox-twin"] = goal;
  fleet.state = {};

  const planner::Import all = fleet.import(kFleet);
  REQUIRE(all.refusals.size() == 1);
  CHECK_THAT(all.refusals[0].cause(), contains("several strays have the address sandbox.dev"));
  const auto refusal = [&](const planner::ImportRequest& request) {
    return error_of([&] { fleet.import(kFleet, request); }).cause();
  };
  CHECK_THAT(refusal({"sandbox.other", id}), contains("state already has sandbox.other"));
  CHECK_THAT(refusal({"sandbox.dev", other}), contains("is no stray"));
  CHECK_THAT(refusal({"pool.dev", id}), contains("is of the kind sandbox"));
  CHECK_THAT(refusal({"sandbox.none"}), contains("matches nothing among the strays"));

  fleet.import(kFleet, {"sandbox.dev", id});
  CHECK_FALSE(fleet.plan(kFleet)->plan.has_changes());
}

TEST_CASE("another machine under the node's name counts as silent, until the fleet has nothing there") {
  TestFleet fleet;
  fleet.apply(kFleet);
  fleet.node.world()->resources.clear();
  fleet.node.world()->id = "second-machine";

  const auto planned = fleet.plan(kFleet);
  CHECK(planned->changes().empty());
  CHECK_THAT(planned->observed.silent.at("local"), contains("space state rm"));

  fleet.state.rows.clear();
  fleet.apply(kFleet);
  CHECK(fleet.plan(kFleet)->observed.silent.empty());
}

}  // namespace
}  // namespace space::test
