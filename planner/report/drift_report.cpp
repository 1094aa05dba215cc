#include "planner/report/drift_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "planner/report/plan_report.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::array kHeadings{"Reality has changed", "Strays", "The manifest is ahead of what was applied",
                               "Not seen"};

std::string finding_line(const Finding& finding) {
  std::string difference =
      describe({.subject = finding.subject, .expected = finding.expected, .observed = finding.observed});
  if (finding.type == DriftType::kSilent) return fmt::format("node {} did not answer", finding.node);
  if (finding.type == DriftType::kStray) {
    return finding.address.empty()
               ? fmt::format("{} is on node {}, and nothing owns it", finding.subject, finding.node)
               : fmt::format("{} ({}) is on node {}, and not in state", finding.id, finding.address, finding.node);
  }
  if (finding.address.empty()) return difference;
  const bool loses_data = finding.code == "replace" || finding.code == "delete";
  return fmt::format("{}: {}{}", finding.address, difference, loses_data ? " (to " + finding.code + ")" : "");
}

std::string severity_label(DriftSeverity severity, Style style) {
  constexpr std::array kColours{Colour::kRed, Colour::kRed, Colour::kYellow, Colour::kFaint};
  return style.paint(kColours.at(static_cast<size_t>(severity)), fmt::format("[{}]", name_of(severity)));
}

std::string recoveries_text(const std::vector<Recovered>& recoveries, Style style) {
  if (recoveries.empty()) return "";
  std::string text = style.paint(Colour::kBold, kRecoveriesHeading) + '\n';
  for (const Recovered& recovery : recoveries) {
    const std::string line = fmt::format("{} ({}): recovered at {} from {}", recovery.address, recovery.id,
                                         recovery.time, source_of(recovery));
    text += fmt::format("  {}\n{}", one_line(line), indented(recovery.cause, "      "));
  }
  return text + '\n';
}

}  // namespace

std::string_view heading_of(DriftType type) { return kHeadings.at(static_cast<size_t>(type)); }

std::string_view block_of(std::string_view address) { return address.substr(0, address.find('[')); }

std::string source_of(const Recovered& recovery) {
  return recovery.from == "disk" ? "its disk" : "the snapshot " + recovery.from;
}

std::string verdict_text(const DriftReport& report) {
  const std::vector<Finding>& findings = report.drift->findings;
  switch (report.drift->verdict) {
    case Verdict::kClean:
      return "No drift.";
    case Verdict::kDrifted: {
      const size_t critical = std::ranges::count(findings, DriftSeverity::kCritical, &Finding::severity);
      return fmt::format("Drift: {}{}.", counted(findings.size(), "finding", "findings"),
                         critical == 0 ? "" : fmt::format(", {} critical", critical));
    }
    case Verdict::kUnknown:
      return "Unknown: not everything could be seen.";
    case Verdict::kInProgress:
      break;
  }
  const std::optional<LockHolder>& holder = report.state->locked_by;
  return one_line(
      fmt::format("An apply{} is in progress. Ask again when it has ended.", holder ? " by " + holder->text() : ""));
}

std::vector<FindingGroup> group_findings(const Drift& drift) {
  using Text = std::string_view;
  std::map<std::tuple<DriftType, Text, Text, Text, Text, Text, Text>, size_t> places;
  std::vector<FindingGroup> groups;
  for (const Finding& finding : drift.findings) {
    const Text block = block_of(finding.address);
    const auto [place, is_new] = places.try_emplace(
        {finding.type, finding.code, block, finding.subject, finding.expected, finding.observed, finding.fix},
        groups.size());
    if (is_new) groups.push_back({.name = finding.name()});
    FindingGroup& group = groups[place->second];
    group.findings.push_back(&finding);
    if (finding.address != group.first().address) group.name = fmt::format("{}[*]", block);
  }
  return groups;
}

std::string drift_text(const DriftReport& report, Style style) {
  const std::vector<Finding>& findings = report.drift->findings;
  std::string text = heading_text(*report.state, report.installation) + "\n\n";
  for (size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = findings[index];
    if (index == 0 || findings[index - 1].type != finding.type) {
      text += style.paint(Colour::kBold, heading_of(finding.type)) + '\n';
    }
    text += fmt::format("  {} {}\n{}", severity_label(finding.severity, style), one_line(finding_line(finding)),
                        indented(finding.detail, "      "));
    // A fix that a run of findings shares is said once, after the last.
    const Finding* next = index + 1 < findings.size() ? &findings[index + 1] : nullptr;
    if (next == nullptr || next->fix != finding.fix) text += fmt::format("  fix: {}\n", finding.fix);
    if (next == nullptr || next->type != finding.type) text += '\n';
  }
  return text + recoveries_text(report.drift->recoveries, style) + style.paint(Colour::kBold, verdict_text(report)) +
         '\n';
}

Json drift_json(const DriftReport& report) {
  Json json = heading_json(*report.state, report.installation);
  json.set("findings", to_json(report.drift->findings));
  json.set("has_drift", report.drift->verdict == Verdict::kDrifted);
  json.set("locked_by", to_json(report.state->locked_by));
  json.set("recoveries", to_json(report.drift->recoveries));
  json.set("status", name_of(report.drift->verdict));
  return json;
}

}  // namespace space::planner
