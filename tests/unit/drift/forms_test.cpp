#include <fmt/core.h>

#include "planner/report/drawing.hpp"
#include "planner/report/drift_map.hpp"
#include "tests/unit/drift/scene.hpp"

namespace space::test {
namespace {

using Lines = std::vector<std::string>;

std::string written_out(int count, std::string_view attributes) {
  std::string text = "sandboxes:";
  for (int index = 0; index < count; ++index) {
    text +=
        fmt::format("\n    box-{}: {{template: tiny, {}}}", index, fmt::format(fmt::runtime(attributes), index % 2));
  }
  return text;
}

Lines boxes_of(Scene& scene) {
  const planner::DriftReport report = scene.report();
  Lines lines;
  for (const planner::Box& box : map_fleet(report, group_findings(*report.drift)).boxes) {
    lines.push_back(fmt::format("{} {}/{}", box.title, box.affected, box.resources));
  }
  return lines;
}

TEST_CASE("ten thousand instances are one box, and their like findings one entry") {
  Scene scene("sandboxes: {dev: {template: tiny, count: 10000}}");
  for (size_t index = 0; index < 9000; ++index) {
    scene.node().resources[index].faults = {{"vm_dead", "state", "running", "dead", std::to_string(index)}};
  }

  CHECK(boxes_of(scene) == Lines{"sandbox.dev[*] 9000/10000", "template.tiny 0/1"});
  const std::string page = drift_html(scene.report());
  CHECK(occurrences(page, "<article") == 1);
  CHECK_THAT(page, contains("9,000 of 10,000 with findings"));
  CHECK(page.size() < 50'000);
  CHECK(drift_markdown(scene.report()).size() < 5'000);
}

TEST_CASE("many blocks are grouped by what they use") {
  Scene scene("egress: {e0: {allow: [a.test]}, e1: {allow: [b.test]}}\n  " + written_out(100, "egress: e{}"));

  CHECK(boxes_of(scene) ==
        Lines{"egress.e0 0/1", "egress.e1 0/1", "sandbox.box-* 0/50", "sandbox.box-* 0/50", "template.tiny 0/1"});
}

TEST_CASE("Markdown stays under GitHub's limit, keeps the worst finding, and counts what it leaves out") {
  Scene scene(written_out(2000, "cpus: 1"));
  for (wire::ResourceReport& resource : scene.node().resources) {
    resource.faults = {{"vm_dead", "state", "running", "dead", std::string(5000, '`')}};
  }
  scene.on_node("sandbox.box-999").faults = {{"rules_changed", "nftables rules", "as applied", "changed"}};
  scene.node().unowned = {"left-behind"};

  const std::string markdown = drift_markdown(scene.report());
  CHECK(markdown.size() < 65'000);
  CHECK_THAT(markdown, contains("sandbox.box-999"));
  CHECK_THAT(markdown, contains("left-behind"));
  CHECK_THAT(markdown, contains(" more, which `--format json` lists."));
}

TEST_CASE("the text of users and guests is never markup") {
  const std::string hostile = "<img src=x>|@all [a](b) `\n```\n# x</pre>\x1b[2J";
  Scene scene("sandboxes: {a: {template: tiny}}");
  scene.on_node("sandbox.a").faults = {{hostile, hostile, hostile, hostile, hostile}};
  scene.node().resources.push_back({.id = "z" + hostile, .address = "sandbox.x[\"<img src=x>\"]"});
  scene.node().resources.push_back({.id = "zz", .address = hostile});
  scene.node().unowned = {hostile};

  const std::string page = drift_html(scene.report());
  CHECK_THAT(page, !contains("<img") && !contains("\x1b"));
  CHECK(occurrences(page, "<pre>") == occurrences(page, "</pre>"));
  CHECK_THAT(drift_text(scene.report(), {}), !contains("\n# x") && !contains("\x1b"));
  check_golden("drift/hostile.md", drift_markdown(scene.report()));
}

TEST_CASE("each recovery is listed in every form, as text, and is no drift") {
  Scene scene("sandboxes: {a: {template: tiny}}");
  scene.on_node("sandbox.a").recoveries = {{86'400, "its VM ended\n<img src=x>", "disk"},
                                           {90'000, "it hung", "snap-1"}};

  const planner::DriftReport report = scene.report();
  CHECK(report.drift->verdict == planner::Verdict::kClean);
  CHECK(drift_json(report)["recoveries"].items().at(0)["from"] == "snap-1");
  for (const std::string& form :
       {drift_text(report, {}), drift_json(report).dump(), drift_markdown(report), drift_html(report)}) {
    CHECK_THAT(form, contains("1970-01-02T00:00:00Z") && contains("its VM ended") && contains("snap-1"));
  }
  CHECK_THAT(drift_html(report), !contains("<img"));

  scene.on_node("sandbox.a").recoveries.resize(5000, {0, std::string(5000, '`'), "disk"});
  CHECK(drift_markdown(scene.report()).size() < 5'000);
}

TEST_CASE("a backup is drift once it is overdue, with the cause") {
  Scene scene("sandboxes: {a: {template: tiny}}");
  scene.on_node("sandbox.a").backup = {.taken_at = 60, .overdue_at = 120};
  CHECK(scene.report().drift->verdict == planner::Verdict::kClean);

  scene.on_node("sandbox.a").backup = {.taken_at = 60, .overdue_at = 120, .overdue = true, .failure = "no answer"};
  CHECK(scene.report().drift->verdict == planner::Verdict::kDrifted);
  CHECK_THAT(drift_text(scene.report(), {}), contains("sandbox.a: backup: expected on schedule, found overdue") &&
                                                 contains("1970-01-01T00:01:00Z") && contains("no answer"));
  CHECK(planner::find_drift(scene.state, scene.observed).findings.at(0).code == "backup_overdue");
}

TEST_CASE("a drawing frames each module, and dashes depends_on") {
  const providers::Address base{.kind = "template", .name = "t"};
  const providers::Address inner{.modules = {"a", "b"}, .kind = "sandbox", .name = "s"};
  const planner::Manifest manifest{
      .fleet = "test",
      .resources = {{.address = base},
                    {.address = inner, .uses = {base}},
                    {.address = {.modules = {"c"}, .kind = "pool", .name = "p"}, .depends_on = {inner}}}};

  check_golden("drift/graph.dot", planner::draw_dot(manifest));
  check_golden("drift/graph.mermaid", planner::draw_mermaid(manifest));
}

}  // namespace
}  // namespace space::test
