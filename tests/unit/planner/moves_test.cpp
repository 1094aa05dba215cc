#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kOld = "sandboxes: {old: {template: tiny}}";
constexpr std::string_view kRenamed = R"(
  sandboxes: {new: {template: tiny}}
  moved: [{from: sandbox.old, to: sandbox.new}])";

TEST_CASE("a move keeps the id, tells the node, and is harmless once it is made") {
  TestFleet fleet;
  fleet.apply(kOld);
  const std::string id = fleet.id_of("sandbox.old");

  const auto planned = fleet.plan(kRenamed);
  CHECK(planned->moves() == Lines{"sandbox.old -> sandbox.new"});
  CHECK(planned->changes().empty());
  CHECK(planned->plan.has_changes());

  fleet.apply(kRenamed);
  CHECK(fleet.id_of("sandbox.new") == id);
  CHECK(fleet.node.world()->resources.at(id).address == "sandbox.new");
  CHECK_FALSE(fleet.plan(kRenamed)->plan.has_changes());
}

TEST_CASE("a move that a killed apply made in state alone still reaches the node") {
  TestFleet fleet;
  fleet.apply(kOld);
  fleet.state.moments_left = 1;
  error_of([&] { fleet.apply(kRenamed); });

  CHECK(fleet.plan(kRenamed)->moves() == Lines{"sandbox.old -> sandbox.new"});
  fleet.apply(kRenamed);
  CHECK(fleet.node.world()->resources.at(fleet.id_of("sandbox.new")).address == "sandbox.new");
}

TEST_CASE("renaming a template and a policy sends their users nothing") {
  TestFleet fleet;
  fleet.apply(R"(
    templates: {base: {from: {builtin: busybox}}, child: {from: {template: base}}}
    egress: {a: {allow: [a.example.com]}, b: {allow: [b.example.com]}}
    sandboxes: {dev: {template: base, egress: [a, b], env: {TEXT: template.base}}})");
  const std::string_view renamed = R"(
    templates: {root: {from: {builtin: busybox}}, child: {from: {template: root}}}
    egress: {z: {allow: [a.example.com]}, b: {allow: [b.example.com]}}
    sandboxes: {dev: {template: root, egress: [z, b], env: {TEXT: template.base}}}
    moved: [{from: template.base, to: template.root}, {from: egress.a, to: egress.z}])";

  CHECK(fleet.apply(renamed).done == Lines{"update egress.z", "update template.root"});
  CHECK_FALSE(fleet.plan(renamed)->plan.has_changes());
}

TEST_CASE("moves take instances, whole resources and modules, and follow chains") {
  TestFleet fleet;
  fs::create_directory(fleet.folder() / "part");
  write_file(fleet.folder() / "part/main.yaml", "egress: {web: {allow: [a.example.com]}}\n");
  fleet.apply(R"(
    modules: {one: {source: ./part}}
    sandboxes: {a: {template: tiny, count: 2}, x: {template: tiny, count: 2}})");

  const auto planned = fleet.plan(R"(
    modules: {two: {source: ./part}}
    sandboxes: {c: {template: tiny, count: 2}, x: {template: tiny, for_each: [ann]}}
    moved:
    - {from: sandbox.b, to: sandbox.c}
    - {from: sandbox.a, to: sandbox.b}
    - {from: 'sandbox.x[1]', to: 'sandbox.x["ann"]'}
    - {from: module.one, to: module.two})");

  CHECK(planned->moves() == Lines{"sandbox.a[0] -> sandbox.c[0]", "sandbox.a[1] -> sandbox.c[1]",
                                  "sandbox.x[1] -> sandbox.x[\"ann\"]",
                                  "module.one.egress.web -> module.two.egress.web"});
  CHECK(planned->changes() == Lines{"delete sandbox.x[0]"});
}

TEST_CASE("adding count keeps the sandbox as the first, and removing it keeps the first") {
  TestFleet fleet;
  fleet.apply(kOld);
  const std::string id = fleet.id_of("sandbox.old");
  const std::string_view counted = "sandboxes: {old: {template: tiny, count: 2}}";

  CHECK(fleet.plan(counted)->changes() == Lines{"create sandbox.old[1]"});
  fleet.apply(counted);
  CHECK(fleet.id_of("sandbox.old[0]") == id);
  CHECK(fleet.plan(kOld)->changes() == Lines{"delete sandbox.old[1]"});
  fleet.apply(kOld);
  CHECK(fleet.id_of("sandbox.old") == id);
}

TEST_CASE("a move to an address that is taken is an error") {
  TestFleet fleet;
  fleet.apply("sandboxes: {old: {template: tiny}, new: {template: tiny}}");

  const Error error = error_of([&] { fleet.plan(kRenamed); });

  CHECK(error.code() == "bad_move");
  CHECK_THAT(error.cause(), contains("cannot move sandbox.old to sandbox.new"));
}

TEST_CASE("a plan that would delete and create the same thing suggests the move") {
  TestFleet fleet;
  fleet.apply(R"(
    templates: {base: {from: {builtin: busybox}}}
    sandboxes: {old: {template: base, count: 3}, other: {template: base, env: {A: a}}})");

  const auto planned = fleet.plan(R"(
    templates: {root: {from: {builtin: busybox}}}
    sandboxes: {new: {template: root, count: 3}, unlike: {template: root, env: {A: b}}})");

  CHECK(planned->suggested_moves() == Lines{"sandbox.old -> sandbox.new", "template.base -> template.root"});
}

}  // namespace
}  // namespace space::test
