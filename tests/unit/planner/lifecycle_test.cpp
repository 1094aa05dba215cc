#include <fmt/core.h>

#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

std::string dev_with(std::string_view keys) { return fmt::format("sandboxes: {{dev: {{template: tiny, {}}}}}", keys); }

std::string built_by(std::string_view command, std::string_view sandbox_keys) {
  return fmt::format("templates: {{tiny: {{from: {{builtin: busybox}}, run: [{}]}}}}\n{}", command,
                     dev_with(sandbox_keys));
}

TEST_CASE("prevent_destroy holds when its key or its block is gone, until an apply sets it to false") {
  TestFleet fleet;
  fleet.apply(dev_with("lifecycle: {prevent_destroy: true}"));
  const auto refuses = [&](std::string_view manifest, const planner::PlanOptions& options = {}) {
    return error_of([&] { fleet.apply(manifest, options); }).code() == "prevent_destroy";
  };

  fleet.apply(dev_with("state: paused"));
  CHECK(refuses("egress: {other: {}}"));
  CHECK(refuses(""));
  CHECK(refuses(dev_with("disk: 64GiB")));
  CHECK(refuses(dev_with("state: paused"), {.replace = {"sandbox.dev"}}));
  CHECK(fleet.node.contents().size() == 2);

  CHECK(fleet.apply(dev_with("state: paused, lifecycle: {prevent_destroy: false}")).done.empty());
  fleet.apply("");
  CHECK(fleet.node.contents().empty());
}

TEST_CASE("protection follows a move, and passes to what is made in place of a lost sandbox") {
  TestFleet fleet;
  fleet.apply(dev_with("lifecycle: {prevent_destroy: true}"));
  fleet.apply(dev_with("count: 1"));
  fleet.node.world()->resources.erase(fleet.id_of("sandbox.dev[0]"));

  fleet.apply(dev_with("count: 1"));

  CHECK(fleet.plan("")->plan.protected_addresses.size() == 1);
}

TEST_CASE("a change to outputs, checks, lifecycle or depends_on alone is a change, and is recorded with no step") {
  TestFleet fleet;
  const std::string policy = "egress: {web: {}}\n";
  fleet.apply(policy + dev_with("cpus: 1"));
  for (const std::string& manifest :
       {policy + dev_with("cpus: 1") + "\noutputs: {a: 1}", policy + dev_with("lifecycle: {ignore_changes: [env]}"),
        policy + dev_with("depends_on: [egress.web]"),
        policy + dev_with("cpus: 1") + "\nchecks: {few: {from: sandbox.dev, max_count: 3}}"}) {
    CAPTURE(manifest);
    CHECK(fleet.plan(manifest)->plan.has_changes());
    CHECK(fleet.apply(manifest).done.empty());
    CHECK_FALSE(fleet.plan(manifest)->plan.has_changes());
  }
}

TEST_CASE("the goal carries the recorded value of what is ignored, but a replacement takes the manifest's") {
  TestFleet fleet;
  const std::string ignoring = "lifecycle: {ignore_changes: [env.A, state]}, ";
  const auto spec = [&] { return fleet.node.world()->resources.at(fleet.id_of("sandbox.dev")).spec; };
  fleet.apply(dev_with(ignoring + "env: {A: first}"));

  CHECK_FALSE(fleet.plan(dev_with(ignoring + "state: paused"))->plan.has_changes());
  fleet.apply(dev_with(ignoring + "state: paused, env: {A: second, B: new}"));
  CHECK(spec()["machine"]["env"].dump() == R"({"A":"first","B":"new"})");
  CHECK(spec()["state"] == "running");

  fleet.apply(dev_with(ignoring + "disk: 64GiB, env: {A: second}"));
  CHECK(spec()["machine"]["env"]["A"] == "second");
}

TEST_CASE("a sandbox that ignores its template keeps the old build, which goes once nothing names it") {
  TestFleet fleet;
  const std::string ignoring = "lifecycle: {ignore_changes: [template]}";
  fleet.apply(built_by("one", ignoring));
  const std::string old_build = fleet.id_of("template.tiny");

  CHECK(fleet.apply(built_by("two", ignoring)).done == Lines{"create template.tiny"});
  CHECK_FALSE(fleet.plan(built_by("two", ignoring))->plan.has_changes());
  CHECK(fleet.apply(built_by("two", ignoring + ", state: paused")).done == Lines{"update sandbox.dev"});
  CHECK(fleet.node.world()->resources.at(fleet.id_of("sandbox.dev")).spec["machine"]["template_id"] == old_build);

  fleet.apply(built_by("two", ignoring), {.replace = {"sandbox.dev"}});
  CHECK_FALSE(fleet.node.world()->resources.contains(old_build));
  CHECK_FALSE(fleet.plan(built_by("two", ignoring))->plan.has_changes());
}

TEST_CASE("what an ignored attribute names stays although its block is gone") {
  TestFleet fleet;
  fleet.apply("egress: {web: {allow: [a.example.com]}}\n" + dev_with("egress: web"));

  fleet.apply(dev_with("lifecycle: {ignore_changes: [egress]}"));

  CHECK(fleet.node.contents().size() == 3);
  CHECK(fleet.apply(dev_with("cpus: 1")).done == Lines{"update sandbox.dev", "delete egress.web"});
}

TEST_CASE("a template that ignores its recipe replaces no sandbox") {
  TestFleet fleet;
  const auto manifest = [](std::string_view command) {
    return fmt::format(
        "templates: {{tiny: {{from: {{builtin: busybox}}, run: [{}], lifecycle: {{ignore_changes: [run]}}}}}}\n{}",
        command, dev_with("cpus: 1"));
  };
  fleet.apply(manifest("one"));

  CHECK_FALSE(fleet.plan(manifest("two"))->plan.has_changes());
}

TEST_CASE("depends_on orders creates, and from state it orders deletes") {
  TestFleet fleet;
  fleet.parallelism = 1;
  const std::string_view manifest = R"(sandboxes: {a: {template: tiny, depends_on: [sandbox.c]}, b: {template: tiny, )"
                                    R"(depends_on: [sandbox.a]}, c: {template: tiny}})";

  CHECK(fleet.apply(manifest).done ==
        Lines{"create template.tiny", "create sandbox.c", "create sandbox.a", "create sandbox.b"});
  CHECK(fleet.apply("").done ==
        Lines{"delete sandbox.b", "delete sandbox.a", "delete sandbox.c", "delete template.tiny"});
}

}  // namespace
}  // namespace space::test
