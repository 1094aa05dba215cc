#include "planner/report/drift.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/report/plan_report.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kResend = "`space apply` mends it";
constexpr std::string_view kMakeAgain = "`space apply` makes a new one; its data is gone";

constexpr std::array kHeadings{"Reality has changed", "Strays", "The manifest is ahead of what was applied",
                               "Not seen"};

void compare_with_node(const Record& record, Sighting seen, std::vector<Finding>& findings) {
  const auto add = [&](const wire::Fault& fault, std::string_view fix) {
    findings.push_back({DriftType::kReality, fault.code, record.address.text(), record.id, record.node, fault.subject,
                        fault.expected, fault.observed, fault.detail, std::string(fix)});
  };
  // What an apply has left half-done is no change of reality.
  if (!record.existed || record.status == Status::kDeleting) return;
  if (seen.absent) add({"missing", "resource", "present", "absent"}, kMakeAgain);
  if (seen.present == nullptr) return;

  wire::Fault generations{.subject = "generation",
                          .expected = std::to_string(record.generation),
                          .observed = std::to_string(seen.present->generation)};
  if (seen.present->generation > record.generation) {
    generations.code = "node_ahead";
    add(generations, "the database may be an old copy: use the current one");
  } else if (seen.present->generation < record.generation && record.status == Status::kDone) {
    generations.code = "node_behind";
    add(generations, kResend);
  }
  for (const wire::Fault& fault : seen.present->faults) {
    add(fault, fault.mend == wire::Mend::kReplace ? kMakeAgain : kResend);
  }
}

Finding unapplied(const Change& change) {
  std::vector<std::string> names;
  names.reserve(change.attributes.size());
  for (const ChangedAttribute& attribute : change.attributes) names.push_back(attribute.name);
  std::vector<std::string> details;
  if (!names.empty()) details.push_back("differs in " + join(names, ", "));
  for (const Reason& reason : change.reasons) details.push_back(reason.message);
  const Record* before = change.before();
  return {.type = DriftType::kManifest,
          .code = std::string(name_of(change.action)),
          .address = change.address().text(),
          .id = before != nullptr ? before->id : "",
          .node = before != nullptr ? before->node : "",
          .detail = join(details, "\n"),
          .fix = "review `space plan`, then apply it"};
}

std::string finding_line(const Finding& finding) {
  switch (finding.type) {
    case DriftType::kReality:
      return fmt::format(
          "{}: {}", finding.address,
          describe({.subject = finding.subject, .expected = finding.expected, .observed = finding.observed}));
    case DriftType::kStray:
      if (finding.address.empty()) {
        return fmt::format("subvolume {} is on node {}, and nothing owns it", finding.id, finding.node);
      }
      return fmt::format("{} ({}) is on node {}, and not in state", finding.id, finding.address, finding.node);
    case DriftType::kManifest:
      return fmt::format("{}: to {}", finding.address, finding.code);
    case DriftType::kSilent:
      break;
  }
  return fmt::format("node {} did not answer", finding.node);
}

std::string verdict_text(const Drift& drift, const FleetState& state) {
  switch (drift.verdict) {
    case Verdict::kClean:
      return "No drift.";
    case Verdict::kDrifted:
      return fmt::format("Drift: {}.", counted(drift.findings.size(), "finding", "findings"));
    case Verdict::kUnknown:
      return "Unknown: not everything could be seen.";
    case Verdict::kInProgress:
      break;
  }
  return fmt::format("An apply{} is in progress. Ask again when it has ended.",
                     state.locked_by ? " by " + state.locked_by->text() : "");
}

}  // namespace

Drift find_drift(const Manifest& manifest, const FleetState& state, const Observed& observed,
                 const providers::Registry& kinds) {
  Drift drift;
  for (const Record& record : state.records) compare_with_node(record, observed.of(record), drift.findings);
  for (const Stray& stray : observed.strays(state)) {
    drift.findings.push_back({.type = DriftType::kStray,
                              .code = "stray",
                              .address = stray.address,
                              .id = stray.id,
                              .node = stray.node,
                              .fix = "no apply touches it: go back to the database that it was made with"});
  }
  for (const auto& [node, report] : observed.reports) {
    for (const std::string& name : report.unowned) {
      drift.findings.push_back({.type = DriftType::kStray,
                                .code = "unowned",
                                .id = name,
                                .node = node,
                                .fix = "no fleet accounts for it: copy out what you need, then delete the subvolume"});
    }
  }
  // With nothing observed, a plan holds only what the manifest and state disagree on.
  const Plan plan = make_plan(manifest, state, {}, kinds);
  for (const Change& change : plan.changes) drift.findings.push_back(unapplied(change));

  if (!drift.findings.empty()) {
    drift.verdict = Verdict::kDrifted;
  } else if (!observed.silent.empty()) {
    drift.verdict = Verdict::kUnknown;
  }
  for (const auto& [node, reason] : observed.silent) {
    drift.findings.push_back({.type = DriftType::kSilent,
                              .code = "node_silent",
                              .node = node,
                              .detail = reason,
                              .fix = "see `space local status`; `space apply` starts the embedded agent"});
  }
  return drift;
}

std::string drift_text(const Drift& drift, const FleetState& state, const std::string& installation, Style style) {
  std::string text = heading_text(state, installation) + "\n\n";
  for (size_t index = 0; index < drift.findings.size(); ++index) {
    const Finding& finding = drift.findings[index];
    if (index == 0 || drift.findings[index - 1].type != finding.type) {
      text += style.paint(Colour::kYellow, kHeadings.at(static_cast<size_t>(finding.type))) + '\n';
    }
    text += fmt::format("  {}\n{}", one_line(finding_line(finding)), indented(finding.detail, "      "));
    // A fix that a run of findings shares is said once, after the last.
    const Finding* next = index + 1 < drift.findings.size() ? &drift.findings[index + 1] : nullptr;
    if (next == nullptr || next->fix != finding.fix) text += fmt::format("  fix: {}\n", finding.fix);
    if (next == nullptr || next->type != finding.type) text += '\n';
  }
  return text + style.paint(Colour::kBold, verdict_text(drift, state)) + '\n';
}

Json drift_json(const Drift& drift, const FleetState& state, const std::string& installation) {
  Json json = heading_json(state, installation);
  json.set("findings", to_json(drift.findings));
  json.set("has_drift", drift.verdict == Verdict::kDrifted);
  json.set("locked_by", to_json(state.locked_by));
  json.set("status", name_of(drift.verdict));
  return json;
}

}  // namespace space::planner
