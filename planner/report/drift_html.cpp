#include <fmt/core.h>

#include <algorithm>

#include "planner/report/drift_html_style.hpp"
#include "planner/report/drift_map.hpp"
#include "planner/report/html.hpp"
#include "planner/report/plan_report.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostGroupsOfAType = 200;
constexpr size_t kMostInstancesListed = 100;

// The policy is a second barrier: were some text ever taken for markup, it could still load and run nothing.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";

constexpr std::string_view kLegend =
    "An arrow points at what a resource uses, and a dashed one is a depends_on. A stack stands for many alike. "
    "A dashed box is not in the manifest. A coloured box links to its worst finding.";

std::string fix_html(std::string_view fix) {
  std::string html;
  bool is_command = false;
  for (const std::string_view part : split(fix, '`')) {
    html += is_command ? fmt::format("<code>{}</code>", html_line(part)) : html_line(part);
    is_command = !is_command;
  }
  return html;
}

std::string detail_html(const Finding& finding) {
  return finding.detail.empty() ? "" : fmt::format("<pre>{}</pre>", html_text(finding.detail));
}

std::string whereabouts(const Finding& finding) {
  return finding.id.empty() ? "" : html_line(fmt::format("{} on node {}", finding.id, finding.node));
}

std::string instances_html(const FindingGroup& group) {
  const size_t listed = std::min(group.findings.size(), kMostInstancesListed);
  std::string html = fmt::format("<details><summary>{} {}</summary><ul>\n",
                                 listed < group.findings.size() ? "The first" : "All", listed);
  for (const Finding* finding : std::span(group.findings).first(listed)) {
    html += fmt::format("<li><code>{}</code> <small>{}</small>{}</li>\n", html_line(finding->name()),
                        whereabouts(*finding), detail_html(*finding));
  }
  return html + "</ul></details>";
}

std::string group_html(const FindingGroup& group, size_t place) {
  const Finding& finding = group.first();
  const bool alone = group.findings.size() == 1;
  std::vector<std::string> facts{html_line(finding.code)};
  if (!finding.address.empty()) facts.push_back(html_line(finding.subject));
  if (!alone) facts.push_back(with_separators(group.findings.size()) + " alike");
  if (alone && !finding.id.empty()) facts.push_back(whereabouts(finding));
  return fmt::format(
      "<article id=\"finding-{0}\" class=\"{1}\"><h3><span class=\"badge\">{1}</span> <code>{2}</code> {3}</h3>\n"
      "<dl><dt>Expected</dt><dd>{4}</dd><dt>Observed</dt><dd>{5}</dd><dt>Fix</dt><dd>{6}</dd></dl>\n{7}</article>\n",
      place, name_of(finding.severity), html_line(group.name), join(facts, " · "), html_line(finding.expected),
      html_line(finding.observed), fix_html(finding.fix), alone ? detail_html(finding) : instances_html(group));
}

std::string left_out_html(size_t count) {
  if (count == 0) return "";
  return fmt::format("<p>And {} more, which <code>--format json</code> lists.</p>\n", with_separators(count));
}

// A group that a box links to is always there, however many come before it.
std::string section_html(DriftType type, const std::vector<FindingGroup>& groups, const FleetMap& map) {
  std::string html;
  size_t shown = 0;
  size_t left_out = 0;
  for (size_t place = 0; place < groups.size(); ++place) {
    if (groups[place].first().type != type) continue;
    if (++shown <= kMostGroupsOfAType || std::ranges::count(map.boxes, std::optional(place), &Box::worst) > 0) {
      html += group_html(groups[place], place);
    } else {
      left_out += groups[place].findings.size();
    }
  }
  html += left_out_html(left_out);
  return html.empty() ? "" : fmt::format("<h2 id=\"{}\">{}</h2>\n{}", name_of(type), heading_of(type), html);
}

std::string recoveries_html(const std::vector<Recovered>& recoveries) {
  if (recoveries.empty()) return "";
  std::string html = fmt::format("<h2 id=\"recoveries\">{}</h2>\n", kRecoveriesHeading);
  const size_t listed = std::min(recoveries.size(), kMostGroupsOfAType);
  for (const Recovered& recovery : std::span(recoveries).first(listed)) {
    html += fmt::format(
        "<article class=\"sound\"><h3><code>{}</code> {}</h3>\n"
        "<dl><dt>At</dt><dd>{}</dd><dt>From</dt><dd>{}</dd></dl>\n<pre>{}</pre></article>\n",
        html_line(recovery.address), html_line(fmt::format("{} on node {}", recovery.id, recovery.node)), recovery.time,
        html_line(source_of(recovery)), html_text(recovery.cause));
  }
  return html + left_out_html(recoveries.size() - listed);
}

std::string counts_html(const std::vector<Finding>& findings) {
  std::string html;
  for (const DriftType type : kDriftTypes) {
    const auto worst = std::ranges::find(findings, type, &Finding::type);
    const std::string link = worst == findings.end()
                                 ? ""
                                 : fmt::format(R"( href="#{}" class="{}")", name_of(type), name_of(worst->severity));
    html += fmt::format("<a{}><b>{}</b>{}</a>\n", link,
                        with_separators(std::ranges::count(findings, type, &Finding::type)), heading_of(type));
  }
  return fmt::format("<nav>\n{}</nav>\n", html);
}

std::string_view tone_of(const Drift& drift) {
  if (drift.verdict != Verdict::kDrifted) return drift.verdict == Verdict::kClean ? "sound" : "unseen";
  return name_of(std::ranges::min_element(drift.findings, {}, &Finding::severity)->severity);
}

}  // namespace

std::string drift_html(const DriftReport& report) {
  std::string html = fmt::format("{}<title>Drift of fleet {}</title>\n<style>{}</style>\n", kHead,
                                 html_line(report.state->fleet), kDriftStyleSheet);
  html += fmt::format("<header class=\"{}\"><p>{}</p><h1>{}</h1></header>\n", tone_of(*report.drift),
                      html_line(heading_text(*report.state, report.installation)), html_line(verdict_text(report)));
  if (report.drift->verdict == Verdict::kInProgress) return html + "</html>\n";

  const std::vector<FindingGroup> groups = group_findings(*report.drift);
  const FleetMap map = map_fleet(report, groups);
  html += counts_html(report.drift->findings);
  html += fmt::format("<h2>The fleet</h2>\n<figure>{}<figcaption>{}</figcaption></figure>\n", draw_svg(map, groups),
                      kLegend);
  for (const DriftType type : kDriftTypes) html += section_html(type, groups, map);
  return html + recoveries_html(report.drift->recoveries) + "</html>\n";
}

}  // namespace space::planner
