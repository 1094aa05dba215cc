#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kTwoChains = R"(
  templates: {one: {from: {builtin: busybox}}, two: {from: {builtin: busybox}}}
  sandboxes: {a: {template: one}, b: {template: two}})";

TEST_CASE("a failed step stops only its dependants, and is tried again under the same id") {
  TestFleet fleet;
  fleet.node.world()->failing = {"template.one"};

  const Run run = fleet.apply(kTwoChains);

  CHECK(run.failed == Lines{"create template.one"});
  CHECK(run.unfinished == Lines{"create sandbox.a"});
  CHECK(run.done == Lines{"create template.two", "create sandbox.b"});
  CHECK_THAT(fleet.plan(kTwoChains)->text(), contains("# the last try failed: it broke\n"));

  const std::string id = fleet.id_of("template.one");
  fleet.node.world()->failing = {};
  CHECK(fleet.apply(kTwoChains).done == Lines{"create template.one", "create sandbox.a"});
  CHECK(fleet.node.world()->resources.at(id).generation == 2);
}

TEST_CASE("a slow step holds up nothing that does not depend on it") {
  TestFleet fleet;
  fleet.node.world()->held = {"template.one"};
  fleet.on_done = [&](const std::string& step) {
    if (step == "create sandbox.b") fleet.node.release("template.one");
  };

  CHECK(fleet.apply(kTwoChains).done ==
        Lines{"create template.two", "create sandbox.b", "create template.one", "create sandbox.a"});
}

TEST_CASE("files go to the node before their goal, and hold up no other") {
  TestFleet fleet;
  write_file(fleet.folder() / "root.tar", std::string(1024, '\0'));
  fleet.node.world()->held = {"uploads"};
  fleet.on_done = [&](const std::string& /*step*/) { fleet.node.release("uploads"); };

  const Run run = fleet.apply("templates: {a: {from: {archive: ./root.tar}}, b: {from: {builtin: busybox}}}");

  CHECK(run.done == Lines{"create template.b", "create template.a"});
  CHECK(fleet.node.world()->uploads == Lines{"root.tar"});
}

TEST_CASE("ready steps share one transaction and one call") {
  TestFleet fleet;
  fleet.apply("sandboxes: {dev: {template: tiny, count: 200}}");

  CHECK(fleet.node.world()->batches == std::vector<size_t>{1, 200});
}

TEST_CASE("parallelism bounds the goals in flight") {
  TestFleet fleet;
  fleet.parallelism = 3;

  CHECK(fleet.apply("sandboxes: {dev: {template: tiny, count: 20}}").done.size() == 21);
  CHECK(fleet.node.world()->most_in_flight == 3);
}

TEST_CASE("a stop records what is done, and leaves what is in flight to the next apply") {
  TestFleet fleet;
  fleet.node.world()->held = {"template.one"};
  fleet.on_done = [&](const std::string& step) {
    if (step == "create sandbox.b") fleet.stop.request_stop();
  };

  const Run run = fleet.apply(kTwoChains);

  CHECK(run.failed.empty());
  CHECK(run.unfinished == Lines{"create sandbox.a", "create template.one"});
  CHECK(fleet.state.rows.at(fleet.id_of("template.one")).status == planner::Status::kPending);
  CHECK(fleet.plan(kTwoChains)->changes() == Lines{"create sandbox.a", "create template.one"});
}

TEST_CASE("no goal is sent before its intent is committed") {
  TestFleet fleet;
  fleet.state.moments_left = 0;

  CHECK(error_of([&] { fleet.apply(kTwoChains); }).code() == "killed");
  CHECK(fleet.node.world()->batches.empty());
}

TEST_CASE("ids are short, and do not repeat") {
  std::set<std::string> ids;
  for (int count = 0; count < 1000; ++count) ids.insert(planner::random_id("sandbox"));

  CHECK(ids.size() == 1000);
  CHECK_THAT(*ids.begin(), Catch::Matchers::Matches("sandbox-[a-z0-9]{12}"));
}

}  // namespace
}  // namespace space::test
