#include "planner/graph/cycle.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFirstRecipe = R"(
  templates: {base: {from: {builtin: busybox}, run: [one]}}
  sandboxes: {dev: {template: base}})";
constexpr std::string_view kSecondRecipe = R"(
  templates: {base: {from: {builtin: busybox}, run: [two]}}
  sandboxes: {dev: {template: base}})";
constexpr std::string_view kWithPolicy = R"(
  egress: {old: {allow: [a.example.com]}}
  sandboxes: {dev: {template: tiny, egress: old}})";

TEST_CASE("a cycle is reported with its path") {
  using providers::Address;
  const auto resource = [](const char* address, const char* used) {
    return providers::Resource{.address = Address::parse(address), .uses = {Address::parse(used)}};
  };
  const std::vector resources{resource("sandbox.outside", "template.a"), resource("template.a", "template.c"),
                              resource("template.b", "template.a"), resource("template.c", "template.b")};

  const Error error = error_of([&] { planner::checked_edges(resources); });

  CHECK(error.code() == "cycle");
  CHECK_THAT(error.cause(), contains(": template.a -> template.c -> template.b -> template.a"));
  CHECK_THAT(error_of([&] { planner::checked_edges(std::vector{resource("template.a", "template.a")}); }).cause(),
             contains(": template.a -> template.a"));
}

TEST_CASE("a thing is made after what it uses, and deleted before it") {
  TestFleet fleet;
  const std::string_view manifest = R"(
    egress: {build: {allow: [a.example.com]}}
    templates: {base: {from: {builtin: busybox}, egress: build}}
    sandboxes: {dev: {template: base}})";

  CHECK(fleet.apply(manifest).done == Lines{"create egress.build", "create template.base", "create sandbox.dev"});
  CHECK(fleet.apply("").done == Lines{"delete sandbox.dev", "delete template.base", "delete egress.build"});
  CHECK(fleet.state.rows.empty());
}

TEST_CASE("a policy is deleted only after its last user has left it") {
  TestFleet fleet;
  fleet.apply(kWithPolicy);

  CHECK(fleet.apply("sandboxes: {dev: {template: tiny}}").done == Lines{"update sandbox.dev", "delete egress.old"});
}

TEST_CASE("a user whose update was never confirmed holds on to both its old and its new policy") {
  TestFleet fleet;
  fleet.apply(kWithPolicy);
  fleet.node.world()->replies_left = 1;
  const Run broken = fleet.apply(R"(
    egress: {new: {allow: [b.example.com]}}
    sandboxes: {dev: {template: tiny, egress: new}})");
  REQUIRE(broken.unfinished == Lines{"delete egress.old"});
  fleet.node.world()->replies_left = -1;

  fleet.node.world()->failing = {"sandbox.dev"};
  CHECK(fleet.apply("sandboxes: {dev: {template: tiny}}").unfinished ==
        Lines{"delete egress.new", "delete egress.old"});
}

TEST_CASE("a template is replaced create-first, and its sandbox delete-first once the build is there") {
  TestFleet fleet;
  fleet.apply(kFirstRecipe);

  CHECK(fleet.plan(kSecondRecipe)->changes() == Lines{"replace sandbox.dev", "replace template.base"});
  fleet.parallelism = 1;
  CHECK(fleet.apply(kSecondRecipe).done ==
        Lines{"create template.base", "delete sandbox.dev (old)", "create sandbox.dev", "delete template.base (old)"});
}

TEST_CASE("a failed build costs no sandbox, and undoing the change needs no new build") {
  TestFleet fleet;
  fleet.apply(kFirstRecipe);
  const Lines before = fleet.node.contents();
  fleet.node.world()->failing = {"template.base"};

  const Run run = fleet.apply(kSecondRecipe);

  CHECK(run.failed == Lines{"create template.base"});
  CHECK(run.done.empty());
  CHECK(fleet.node.contents() == before);
  CHECK(fleet.plan(kSecondRecipe)->changes() == Lines{"replace sandbox.dev", "replace template.base"});
  fleet.node.world()->failing = {};
  CHECK(fleet.apply(kFirstRecipe).done == Lines{"delete template.base (old)"});
  CHECK(fleet.node.contents() == before);
}

TEST_CASE("a superseded template waits for its last user, and is used again if the change is undone") {
  TestFleet fleet;
  fleet.apply(kFirstRecipe);
  const std::string first = fleet.id_of("template.base");
  fleet.node.world()->failing = {"sandbox.dev"};

  CHECK(fleet.apply(kSecondRecipe).done == Lines{"create template.base"});
  CHECK(fleet.state.rows.at(first).status == planner::Status::kSuperseded);

  fleet.node.world()->failing = {};
  fleet.apply(kFirstRecipe);
  CHECK(fleet.id_of("template.base") == first);
  CHECK(fleet.state.rows.size() == 2);
}

TEST_CASE("a pool moves to a new build in place, before the old one goes") {
  TestFleet fleet;
  fleet.apply("templates: {base: {from: {builtin: busybox}}}\npools: {warm: {template: base, warm: 2}}");

  const Run run =
      fleet.apply("templates: {base: {from: {builtin: busybox}, run: [x]}}\npools: {warm: {template: base, warm: 2}}");

  CHECK(run.done == Lines{"create template.base", "update pool.warm", "delete template.base (old)"});
}

}  // namespace
}  // namespace space::test
