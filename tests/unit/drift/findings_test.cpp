#include <fmt/core.h>

#include "tests/unit/drift/scene.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

Lines findings_of(Scene& scene) {
  Lines lines;
  for (const planner::Finding& finding : scene.report().drift->findings) {
    lines.push_back(fmt::format("{} {} {}: {} / {}", name_of(finding.type), finding.code, finding.name(),
                                finding.expected, finding.observed));
  }
  return lines;
}

std::string every_form(Scene& scene) {
  const planner::DriftReport report = scene.report();
  return drift_text(report, {}) + drift_json(report).dump() + drift_markdown(report) + drift_html(report);
}

TEST_CASE("drift tells apart reality, strays and the manifest, and puts a changed rule first") {
  Scene scene("sandboxes: {a: {template: tiny}, b: {template: tiny}, c: {template: tiny}, d: {template: tiny}}");
  scene.on_node("sandbox.a").faults = {{"vm_dead", "state", "running", "dead", "its last words"}};
  scene.on_node("sandbox.d").faults = {{"rules_changed", "nftables rules", "as applied", "changed", "+ accept"}};
  scene.node().resources.erase(scene.node().resources.begin() + 1);
  scene.node().resources.push_back({.id = "sandbox-stray", .address = "sandbox.old"});
  scene.node().unowned = {"left-behind"};
  scene.edit(
      "sandboxes: {a: {template: tiny}, b: {template: tiny}, c: {template: tiny, cpus: 2}, e: {template: tiny}}");

  const planner::DriftReport report = scene.report();
  check_golden("drift/report.txt", drift_text(report, {}));
  check_golden("drift/report.json", drift_json(report).dump_indented() + "\n");
  check_golden("drift/report.md", drift_markdown(report));
  for (const planner::Finding& finding : report.drift->findings) {
    CHECK_FALSE((finding.expected.empty() || finding.observed.empty() || finding.fix.empty()));
  }
}

TEST_CASE("a silent node is no drift, unless the manifest is ahead as well") {
  Scene scene("sandboxes: {a: {template: tiny}}");
  CHECK(scene.report().drift->verdict == planner::Verdict::kClean);

  scene.silence_node();
  CHECK(scene.report().drift->verdict == planner::Verdict::kUnknown);
  CHECK(findings_of(scene) == Lines{"silent node_silent node local: an answer / none"});
  CHECK_THAT(drift_html(scene.report()), contains("class=\"box unseen\""));

  scene.edit("sandboxes: {a: {template: tiny, state: paused}}");
  CHECK(scene.report().drift->verdict == planner::Verdict::kDrifted);
}

TEST_CASE("a change to an output, an address, a lifecycle or a check alone means that the manifest is ahead") {
  Scene scene("sandboxes: {a: {template: tiny}}");

  scene.edit("sandboxes: {a: {template: tiny}}\n  outputs: {size: 3}");
  CHECK(findings_of(scene) == Lines{"manifest output output size: 3 / none"});
  scene.edit("sandboxes: {b: {template: tiny}}\n  moved: [{from: sandbox.a, to: sandbox.b}]");
  CHECK(findings_of(scene) == Lines{"manifest move sandbox.b: sandbox.b / sandbox.a"});
  scene.edit("sandboxes: {a: {template: tiny, lifecycle: {prevent_destroy: true}}}");
  CHECK(findings_of(scene) == Lines{R"(manifest lifecycle sandbox.a: {"prevent_destroy":true} / none)"});
  scene.edit("sandboxes: {a: {template: tiny}}\n  checks: {shut: {from: sandbox.a, cannot_reach: 'https://a.test/'}}");
  CHECK(findings_of(scene) == Lines{"manifest checks checks: as declared / as last applied"});
  CHECK(scene.report().drift->verdict == planner::Verdict::kDrifted);
}

TEST_CASE("no form of the report shows a sensitive value, even one that a guest printed") {
  constexpr std::string_view kManifest = R"(variables: {key: {type: string, sensitive: true}}
  sandboxes: {a: {template: tiny, env: {KEY: "${{ var.key }}"}}})";
  Scene scene(kManifest, {.variables = {"key=first-secret"}});
  scene.edit(kManifest, {.variables = {"key=second-secret"}});
  scene.on_node("sandbox.a").faults = {{"vm_dead", "state", "running", "dead", "KEY=second-secret"}};

  const std::string shown = every_form(scene);
  CHECK(findings_of(scene).size() == 2);
  CHECK_THAT(shown, contains("KEY=(sensitive)"));
  CHECK_THAT(shown, !contains("-secret"));
  CHECK_THAT(shown, !contains(std::string(providers::kMarkerEdge)));
}

}  // namespace
}  // namespace space::test
