#include "planner/report/attributes.hpp"
#include "planner/report/drawing.hpp"
#include "planner/report/inventory.hpp"
#include "planner/report/plan_report.hpp"
#include "providers/registry.hpp"
#include "tests/unit/planner/test_fleet.hpp"

namespace space::test {
namespace {

constexpr std::string_view kBefore = R"(
  egress: {web: {allow: [a.example.com]}, unused: {allow: [c.example.com]}}
  pools: {agents: {template: tiny, warm: 4}}
  sandboxes: {builder: {template: tiny, count: 2}, scratch: {template: tiny, egress: web}, dev: {template: tiny, env: {A: "1"}}})";
constexpr std::string_view kAfter = R"(
  egress: {web: {allow: [a.example.com, "*.b.example.com"]}}
  pools: {agents: {template: tiny, warm: 8}}
  sandboxes: {builder: {template: tiny, count: 6}, scratch: {template: tiny, disk: 8GiB}, dev: {template: tiny, cpus: 2, env: {A: "2", B: x y}}})";

std::string diff_text(const char* before, const char* after) {
  return planner::attribute_text(planner::compare_attribute("a", Json::parse(before), Json::parse(after)), "", {});
}

TEST_CASE("a plan shows what loses data first, groups like changes, and names what forces a replacement") {
  TestFleet fleet;
  fleet.apply(kBefore);
  const auto planned = fleet.plan(kAfter);
  const planner::PlanContext context{"the test bench",
                                     planner::plan_warnings(planned->plan, planned->observed, {{"local", "tcg"}})};

  check_golden("planner/plan.txt", planner::plan_text(planned->plan, context, {}));
  check_golden("planner/plan.json", planner::plan_json(planned->plan, context).dump_indented() + "\n");
  CHECK_THAT(planner::plan_text(planned->plan, context, {.colour = true}), contains("\x1b[31m-/+\x1b[0m"));
}

TEST_CASE("instances that change alike are grouped across a gap") {
  TestFleet fleet;
  fleet.apply("sandboxes: {dev: {template: tiny, count: 12}}");
  fleet.node.world()->faults[fleet.id_of("sandbox.dev[1]")] = {"vm_dead", "state", "running", "dead"};

  CHECK_THAT(fleet.plan("sandboxes: {dev: {template: tiny, count: 12, state: paused}}")->text(),
             contains("sandbox.dev[0, 2..11] will be updated in place (11 alike)"));
}

TEST_CASE("a user's text can neither steer a terminal nor pass for a line of the plan") {
  CHECK(diff_text(R"({"x\ny": "\u001b[2J"})", R"({"x\ny": "\nPlan: fine\u009b"})") ==
        "a[\"x\\ny\"]: \"\\u001b[2J\" -> \"\\nPlan: fine\\xc2\\x9b\"\n");
}

TEST_CASE("a long list or text shows only what differs, and a change of order is not hidden") {
  const std::string pad(50, 'x');
  const auto list = [&](const char* one, const char* two) { return Json::array({pad, one, pad + "y", two}).dump(); };

  CHECK(diff_text(list("p", "q").c_str(), list("r", "s").c_str()) == "a:\n  - p\n  - q\n  + r\n  + s\n");
  CHECK_THAT(diff_text(list("p", "q").c_str(), list("q", "p").c_str()), contains("  - q\n  + q\n"));
  CHECK(diff_text(Json(pad + "\nold\nend").dump().c_str(), Json(pad + "\nnew\nend").dump().c_str()) ==
        "a:\n  - \"old\\n\"\n  + \"new\\n\"\n");
}

TEST_CASE("a name that is not found gets a suggestion") {
  TestFleet fleet;
  fleet.apply(kBefore);
  const planner::FleetState state = fleet.state.read();
  const auto help = [&](const char* name) { return error_of([&] { planner::record_named(state, name); }).remedy(); };

  CHECK(help("sandbox.scrach") == "did you mean sandbox.scratch?");
  CHECK(help("dev") == "did you mean sandbox.dev?");
  CHECK(help("sandbox.builder") == "did you mean sandbox.builder[0]?");
}

TEST_CASE("a key with quotes stays one label in both drawings") {
  const providers::Address base{.kind = "template", .name = "t"};
  const planner::Manifest manifest{
      .fleet = "test",
      .resources = {{.address = {.kind = "sandbox", .name = "dev", .key = "<a>"}, .uses = {base}}, {.address = base}}};

  CHECK_THAT(planner::draw_dot(manifest), contains(R"(  "sandbox.dev[\"<a>\"]" -> "template.t";)"));
  CHECK(planner::draw_mermaid(manifest) ==
        "flowchart LR\n  n0[\"sandbox.dev[#34;#60;a#62;#34;]\"]\n  n1[\"template.t\"]\n  n0 --> n1\n");
}

}  // namespace
}  // namespace space::test
