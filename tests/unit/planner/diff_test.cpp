#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kDev = "sandboxes: {dev: {template: tiny}}";

TEST_CASE("a plan right after an apply is empty, however the manifest is respelt") {
  TestFleet fleet;
  CHECK(fleet.plan(kDev)->changes() == Lines{"create sandbox.dev", "create template.tiny"});
  fleet.apply("sandboxes: {dev: {template: tiny, memory: 1GiB}}");

  CHECK(fleet.plan("sandboxes: {dev: {state: running, memory: 1024 MB, template: tiny}}")->changes().empty());
}

TEST_CASE("an attribute decides between an update under the same id and a replacement") {
  TestFleet fleet;
  fleet.apply(kDev);
  const std::string first = fleet.id_of("sandbox.dev");

  CHECK(fleet.apply("sandboxes: {dev: {template: tiny, env: {A: b}}}").done == Lines{"update sandbox.dev"});
  CHECK(fleet.id_of("sandbox.dev") == first);
  CHECK(fleet.plan("sandboxes: {dev: {template: tiny, disk: 64GiB}}")->changes() == Lines{"replace sandbox.dev"});
}

TEST_CASE("a fault is mended by the same goal, or by a replacement if the data is gone") {
  TestFleet fleet;
  fleet.apply(kDev);
  const std::string id = fleet.id_of("sandbox.dev");

  fleet.node.world()->faults[id] = {"vm_dead", "state", "running", "dead"};
  CHECK_THAT(fleet.plan(kDev)->text(), contains("# state: expected running, found dead"));
  CHECK(fleet.apply(kDev).done == Lines{"update sandbox.dev"});
  CHECK(fleet.id_of("sandbox.dev") == id);

  fleet.node.world()->faults[id] = {"disk_missing", "disk", "present", "missing", "", wire::Mend::kReplace};
  CHECK(fleet.apply(kDev).done == Lines{"delete sandbox.dev (old)", "create sandbox.dev"});
  CHECK(fleet.id_of("sandbox.dev") != id);
}

TEST_CASE("what the node has lost is made again, and its users keep their ids but get a new goal") {
  TestFleet fleet;
  fleet.apply(kDev);
  const std::string sandbox = fleet.id_of("sandbox.dev");
  const std::string lost = fleet.id_of("template.tiny");
  fleet.node.world()->resources.erase(lost);

  CHECK(fleet.plan(kDev)->changes() == Lines{"update sandbox.dev", "create template.tiny"});
  CHECK(fleet.apply(kDev).done == Lines{"create template.tiny", "update sandbox.dev", "delete template.tiny (old)"});
  CHECK(fleet.id_of("template.tiny") != lost);
  CHECK(fleet.node.world()->resources.at(sandbox).spec["machine"]["template_id"] == fleet.id_of("template.tiny"));
}

TEST_CASE("a plan warns when the node has none of the fleet, since it may be another machine") {
  TestFleet fleet;
  CHECK_THAT(fleet.plan(kDev)->text(), !contains("Warning"));
  fleet.apply(kDev);
  fleet.node.world()->resources.clear();

  CHECK_THAT(fleet.plan(kDev)->text(), contains("node local has none of this fleet"));
}

TEST_CASE("a silent node makes its resources unknown, never absent") {
  TestFleet fleet;
  fleet.apply(kDev);
  fleet.node.world()->silent = true;

  const auto planned = fleet.plan(kDev);

  CHECK(planned->changes().empty());
  CHECK_THAT(planned->text(), contains("node local did not answer (connection refused)"));
}

TEST_CASE("a node that is ahead of the database stops an apply, but not a destroy") {
  TestFleet fleet;
  fleet.apply(kDev);
  const auto backup = fleet.state.rows;
  fleet.apply("sandboxes: {dev: {template: tiny, state: paused}}");
  fleet.state.rows = backup;

  const Error error = error_of([&] { planner::check_not_ahead(fleet.plan(kDev)->plan); });

  CHECK(error.code() == "node_ahead");
  CHECK_THAT(error.cause(), contains("sandbox.dev at generation 2, and the database at 1"));
  fleet.apply("");
  CHECK(fleet.node.contents().empty());
}

TEST_CASE("a node that is behind the database gets the goal again") {
  TestFleet fleet;
  const std::string_view paused = "sandboxes: {dev: {template: tiny, state: paused}}";
  fleet.apply(kDev);
  const auto backup = fleet.node.world()->resources;
  fleet.apply(paused);
  fleet.node.world()->resources = backup;

  CHECK(fleet.apply(paused).done == Lines{"update sandbox.dev"});
}

TEST_CASE("a stray is reported, and outlives even a destroy") {
  TestFleet fleet;
  fleet.apply(kDev);
  fleet.node.world()->resources["egress-unowned"] = {.kind = "egress", .id = "egress-unowned", .address = "egress.x"};

  CHECK_THAT(fleet.plan(kDev)->text(), contains("1 stray of this fleet"));
  fleet.apply("");
  CHECK(fleet.node.contents() == Lines{"egress.x null"});
}

}  // namespace
}  // namespace space::test
