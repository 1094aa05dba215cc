#include "agent/wire/redactor.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kDev = "sandboxes: {dev: {template: tiny}}";
constexpr std::string_view kNoSandbox = "egress: {}";

std::string restored_from(TestFleet& fleet, std::string_view address) {
  const std::string id = fleet.id_of(address);
  return fleet.node.world()->resources.at(id).restore;
}

TEST_CASE("a target brings what it needs, and leaves the rest as it is") {
  TestFleet fleet;
  fleet.apply("sandboxes: {gone: {template: tiny}, other: {template: tiny}}");
  const std::string_view manifest = R"(
    egress: {web: {}, first: {}, unused: {}}
    sandboxes: {dev: {template: tiny, egress: web, depends_on: [egress.first]}, other: {template: tiny, cpus: 2}}
    outputs: {a: 1})";

  const auto planned = fleet.plan(manifest, {.targets = {"sandbox.dev"}});

  CHECK(planned->changes() == Lines{"create egress.first", "create egress.web", "create sandbox.dev"});
  CHECK(planned->plan.desired.size() == 6);
  CHECK(planned->plan.output_changes.empty());
}

TEST_CASE("a target that is to be deleted brings its users") {
  TestFleet fleet;
  fleet.apply("egress: {web: {}}\nsandboxes: {dev: {template: tiny, egress: web}, other: {template: tiny}}");

  CHECK(fleet.apply("", {.targets = {"egress.web"}}).done == Lines{"delete sandbox.dev", "delete egress.web"});
}

TEST_CASE("a targeted template is built, and the old build waits for the users that were left out") {
  TestFleet fleet;
  fleet.apply(kDev);
  const std::string manifest = "templates: {tiny: {from: {builtin: busybox}, revision: 2}}\n" + std::string(kDev);

  CHECK(fleet.apply(manifest, {.targets = {"template.tiny"}}).done == Lines{"create template.tiny"});
  CHECK(fleet.apply(manifest).done ==
        Lines{"delete sandbox.dev (old)", "create sandbox.dev", "delete template.tiny (old)"});
}

TEST_CASE("an option that matches nothing is an error, with a suggestion") {
  TestFleet fleet;
  const Lines misspelt{"sandbox.dve"};
  for (const planner::PlanOptions& options :
       {planner::PlanOptions{.targets = misspelt}, {.replace = misspelt}, {.restore = misspelt}}) {
    const Error error = error_of([&] { fleet.plan(kDev, options); });
    CHECK_THAT(error.cause(), contains("sandbox.dve matches nothing"));
    CHECK(error.remedy() == "did you mean sandbox.dev?");
  }
  CHECK(error_of([&] { fleet.plan(kDev, {.restore = {"sandbox.dev"}}); }).code() == "no_kept_disk");
}

TEST_CASE("a create offers the newest kept disk, and starts from one only if asked") {
  TestFleet fleet;
  fleet.apply(kDev);
  const std::string first = fleet.id_of("sandbox.dev");
  fleet.apply(kDev, {.replace = {"sandbox.dev"}});
  const std::string second = fleet.id_of("sandbox.dev");
  CHECK(restored_from(fleet, "sandbox.dev").empty());
  fleet.apply(kNoSandbox);

  const auto offer = fleet.plan(kDev);
  CHECK(offer->plan.changes.at(0).disk->id == second);
  CHECK_FALSE(offer->plan.changes.at(0).restores);
  CHECK(fleet.apply(kDev, {.restore = {"sandbox.dev"}}).done == Lines{"create sandbox.dev"});
  CHECK(restored_from(fleet, "sandbox.dev") == second);

  CHECK(fleet.plan(kDev, {.restore = {"sandbox.dev=" + first}})->changes() == Lines{"replace sandbox.dev"});
  fleet.apply(kDev, {.restore = {"sandbox.dev=" + first}});
  CHECK(restored_from(fleet, "sandbox.dev") == first);
  CHECK_FALSE(fleet.plan(kDev)->plan.has_changes());
}

TEST_CASE("a restore that is killed at any moment goes on from the same disk, with or without the flag") {
  const planner::PlanOptions restore{.restore = {"sandbox.dev"}};
  // The first transaction records the wish, and the last the sandbox.
  for (int moment = 1; moment <= 8; ++moment) {
    for (const planner::PlanOptions& again : {planner::PlanOptions(), restore}) {
      CAPTURE(moment, again.restore);
      TestFleet fleet;
      fleet.apply(kDev);
      const std::string wanted = fleet.id_of("sandbox.dev");
      fleet.apply(kDev, {.replace = {"sandbox.dev"}});
      fleet.state.moments_left = moment;
      error_of([&] { fleet.apply(kDev, restore); });

      fleet.apply(kDev, again);

      CHECK(restored_from(fleet, "sandbox.dev") == wanted);
      CHECK(fleet.state.rows.size() == 2);
    }
  }
}

TEST_CASE("a restore whose disk has expired meanwhile is dropped, and costs no sandbox") {
  TestFleet fleet;
  fleet.apply(kDev);
  fleet.apply(kDev, {.replace = {"sandbox.dev"}});
  const std::string standing = fleet.id_of("sandbox.dev");
  fleet.state.moments_left = 1;
  error_of([&] { fleet.apply(kDev, {.restore = {"sandbox.dev"}}); });
  fleet.node.world()->kept_disks.clear();

  fleet.apply(kDev);

  CHECK(fleet.id_of("sandbox.dev") == standing);
  CHECK_FALSE(fleet.plan(kDev)->plan.has_changes());
}

TEST_CASE("a sensitive value reaches the node's spec, but not its memo, state or a failure") {
  TestFleet fleet;
  const std::string manifest = R"(
    variables: {token: {type: string, sensitive: true, default: hunter2}}
    sandboxes: {dev: {template: tiny, env: {TOKEN: "is ${{ var.token }}"}}})";
  fleet.node.world()->failing = {"sandbox.dev"};
  fleet.node.world()->failure = "sh: hunter2: not found";

  fleet.apply(manifest);
  const std::string id = fleet.id_of("sandbox.dev");
  CHECK(fleet.state.rows.at(id).failure == "sh: (sensitive): not found");

  fleet.node.world()->failing = {};
  fleet.apply(manifest);
  const wire::Goal goal = fleet.node.world()->resources.at(id);
  CHECK(goal.spec["machine"]["env"]["TOKEN"] == "is hunter2");
  CHECK_THAT(goal.memo + fleet.state.rows.at(id).attributes.dump(), !contains("hunter2"));
}

TEST_CASE("sensitive values are taken out also where they overlap, or come line by line") {
  const wire::Redactor redactor({{"a", "abcd"}, {"b", "cdef"}, {"key", "first line\nsecond line\n"}, {"none", ""}});
  std::string text = "abcdef, then second line";

  redactor.redact(text);

  CHECK(text == "(sensitive), then (sensitive)");
}

}  // namespace
}  // namespace space::test
