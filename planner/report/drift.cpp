#include "planner/report/drift.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "agent/wire/redactor.hpp"
#include "planner/archives/backup_text.hpp"
#include "planner/diff/copy_faults.hpp"
#include "planner/report/drift_unapplied.hpp"
#include "providers/registry.hpp"
#include "providers/roles.hpp"
#include "support/base/utc.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kMakeAgain = "`space apply` makes a new one; its data is gone";

struct Advice {
  std::string_view code;
  DriftSeverity severity;
  std::string_view fix;
};

constexpr std::array kAdvice{
    Advice{"rules_changed", DriftSeverity::kCritical, "`space apply` puts the rules back; find out who changed them"},
    Advice{"gateway_stale", DriftSeverity::kCritical, "`space apply` gives the gateway its policies again"},
    Advice{"gateway_dead", DriftSeverity::kHigh, "`space apply` starts the gateway again"},
    Advice{"vm_dead", DriftSeverity::kHigh, "`space apply` boots the same disk again"},
    Advice{"vm_hung", DriftSeverity::kHigh, "`space apply` ends the VM, and boots the same disk again"},
    Advice{"boot_failed", DriftSeverity::kHigh, "read `space logs` for the cause, then `space apply` tries again"},
    Advice{"store_full", DriftSeverity::kHigh, "make room on the node, then `space apply` resumes it"},
    Advice{"fenced", DriftSeverity::kHigh, "let its node reach a server again, and it goes on by itself"},
    Advice{"build_altered", DriftSeverity::kHigh, "`space apply` builds it again; find out who wrote to it"},
    Advice{"build_missing", DriftSeverity::kMedium, "`space apply` builds it again"},
    Advice{"state_differs", DriftSeverity::kMedium, "`space apply` puts it back in its state"},
    Advice{"pool_short", DriftSeverity::kMedium, "remove the cause, then `space apply` fills the pool"},
    Advice{"access_pending", DriftSeverity::kHigh, "`space apply` finishes the change of access"},
    Advice{"not_permitted", DriftSeverity::kMedium, "remove the rule, or ask the operator to permit it"},
    Advice{"vault_unread", DriftSeverity::kMedium, "mend Vault or its token; the node tries again by itself"},
    Advice{"copy_missing", DriftSeverity::kHigh, "`space apply` gives the node its copy again"},
    Advice{"node_removed", DriftSeverity::kHigh, "a server restores its sandboxes, and `space apply` the rest"},
    Advice{"stale_copy", DriftSeverity::kHigh, "a server has the node give it up; see that one is running"},
    Advice{"node_ahead", DriftSeverity::kHigh, "the database may be an old copy: use the current one"},
};

Advice advice_for(const wire::Fault& fault) {
  if (fault.mend == wire::Mend::kReplace) return {fault.code, DriftSeverity::kHigh, kMakeAgain};
  const auto* const found = std::ranges::find(kAdvice, fault.code, &Advice::code);
  return found != kAdvice.end() ? *found : Advice{fault.code, DriftSeverity::kMedium, "`space apply` mends it"};
}

Finding finding_of(const Record& record, const std::string& node, const wire::Fault& fault) {
  const Advice advice = advice_for(fault);
  return {DriftType::kReality, advice.severity, fault.code,   record.address.text(),  record.id, node, fault.subject,
          fault.expected,      fault.observed,  fault.detail, std::string(advice.fix)};
}

void compare_copies(const Record& record, const Observed& observed, const CopiesInUse& in_use,
                    std::vector<Finding>& findings) {
  for (const std::string& node : in_use.of(record)) {
    std::vector<wire::Fault> faults = faults_of_copy(record, node, observed);
    if (const auto* copy = observed.on(node, record.id).present;
        copy != nullptr && copy->generation > record.generation) {
      faults.push_back(
          {"node_ahead", "generation", std::to_string(record.generation), std::to_string(copy->generation)});
    }
    for (wire::Fault& fault : faults) {
      fault.subject += " on node " + node;
      findings.push_back(finding_of(record, node, fault));
    }
  }
}

// A sandbox that was moved or restored, and that its old node has yet to give up.
void find_stale_copies(const FleetState& state, const Observed& observed, std::vector<Finding>& findings) {
  if (observed.reports.size() < 2) return;
  const RecordsById by_id = records_by_id(state);
  for (const auto& [node, report] : observed.reports) {
    for (const wire::ResourceReport& resource : report.resources) {
      const auto record = by_id.find(resource.id);
      if (!providers::is_sandbox_kind(resource.kind) || record == by_id.end() || record->second->is_on(node)) continue;
      findings.push_back(
          finding_of(*record->second, node, {"stale_copy", "node", record->second->node, "also " + node}));
    }
  }
}

void compare_with_nodes(const Record& record, const Observed& observed, const CopiesInUse& in_use,
                        std::vector<Finding>& findings) {
  const auto add = [&](const wire::Fault& fault) { findings.push_back(finding_of(record, record.node, fault)); };
  // What an apply has left half-done is no change of reality.
  if (!record.existed || record.status == Status::kDeleting) return;
  if (observed.is_homeless(record)) add({"node_removed", "node", record.node, "removed"});
  const Sighting seen = observed.of(record);
  if (!record.copies.empty() && !seen.absent) {
    compare_copies(record, observed, in_use, findings);
    return;
  }
  if (seen.absent) add({"missing", "resource", "present", "absent", "", wire::Mend::kReplace});
  if (seen.present == nullptr) return;

  const int64_t generation = seen.present->generation;
  if (generation > record.generation || (generation < record.generation && record.status == Status::kDone)) {
    add({generation > record.generation ? "node_ahead" : "node_behind", "generation", std::to_string(record.generation),
         std::to_string(generation)});
  }
  for (const wire::Fault& fault : seen.present->faults) add(fault);
}

void find_strays(const FleetState& state, const Observed& observed, std::vector<Finding>& findings) {
  for (const Stray& stray : observed.strays(state)) {
    findings.push_back({.type = DriftType::kStray,
                        .severity = DriftSeverity::kMedium,
                        .code = "stray",
                        .address = stray.address,
                        .id = stray.id,
                        .node = stray.node,
                        .subject = "owner",
                        .expected = "a resource in state",
                        .observed = "none",
                        .fix = "declare it, and adopt it with `space import`; until then no apply touches it"});
  }
  for (const auto& [node, report] : observed.reports) {
    for (const std::string& name : report.unowned) {
      findings.push_back({.type = DriftType::kStray,
                          .severity = DriftSeverity::kLow,
                          .code = "unowned",
                          .id = name,
                          .node = node,
                          .subject = "subvolume " + name,
                          .expected = "a resource that owns it",
                          .observed = "none",
                          .fix = "the node has no record of it, so `space import` cannot adopt it: copy out what you "
                                 "need, then `btrfs subvolume delete` it"});
    }
  }
}

Finding silence_of(const std::string& node, const std::string& reason) {
  return {.type = DriftType::kSilent,
          .severity = DriftSeverity::kHigh,
          .code = "node_silent",
          .node = node,
          .subject = "node " + node,
          .expected = "an answer",
          .observed = "none",
          .detail = reason,
          .fix = node == kLocalNode ? "see `space local status`; `space apply` starts the embedded agent"
                                    : "see `space node ls`; if it is gone for good, `space node rm` declares it dead"};
}

Finding overdue_backup(const std::string& node, const wire::ResourceReport& sandbox) {
  return {.severity = DriftSeverity::kMedium,
          .code = "backup_overdue",
          .address = sandbox.address,
          .id = sandbox.id,
          .node = node,
          .subject = "backup",
          .expected = "on schedule",
          .observed = "overdue",
          .detail = backup_text(*sandbox.backup),
          .fix = "remove the cause, and the node tries again by itself; `space backup create` tries now"};
}

// Of claimed sandboxes too, which have no records.
void find_backups_and_recoveries(const Observed& observed, Drift& drift) {
  for (const auto& [node, report] : observed.reports) {
    for (const wire::ResourceReport& resource : report.resources) {
      if (resource.backup && resource.backup->overdue) drift.findings.push_back(overdue_backup(node, resource));
      for (const wire::Recovery& recovery : resource.recoveries) {
        drift.recoveries.push_back(
            {resource.address, resource.id, node, utc_text(recovery.time), recovery.cause, recovery.from});
      }
    }
  }
  std::ranges::stable_sort(drift.recoveries, std::greater(), &Recovered::time);
}

Drift judge(const FleetState& state, const Observed& observed, const Plan* unapplied) {
  Drift drift;
  const CopiesInUse in_use(state, providers::builtin_kinds());
  for (const Record& record : state.records) compare_with_nodes(record, observed, in_use, drift.findings);
  find_stale_copies(state, observed, drift.findings);
  find_backups_and_recoveries(observed, drift);
  find_strays(state, observed, drift.findings);
  if (unapplied != nullptr) find_unapplied(*unapplied, drift.findings);

  if (!drift.findings.empty()) {
    drift.verdict = Verdict::kDrifted;
  } else if (!observed.silent.empty()) {
    drift.verdict = Verdict::kUnknown;
  }
  for (const auto& [node, reason] : observed.silent) drift.findings.push_back(silence_of(node, reason));
  std::ranges::stable_sort(drift.findings, {},
                           [](const Finding& finding) { return std::tuple(finding.type, finding.severity); });
  return drift;
}

}  // namespace

Drift find_drift(const FleetState& state, const Observed& observed) { return judge(state, observed, nullptr); }

Drift find_drift(const Manifest& manifest, const FleetState& state, const Observed& observed,
                 const providers::Registry& kinds) {
  // With nothing observed, a plan holds only what the manifest and state disagree on.
  const Plan unapplied = make_plan(manifest, state, {}, kinds);
  Drift drift = judge(state, observed, &unapplied);
  // A guest is given sensitive values, and may have printed them on the console that a fault quotes.
  const wire::Redactor redactor(manifest.sensitive_values);
  for (Finding& finding : drift.findings) redactor.redact(finding.detail);
  for (Recovered& recovery : drift.recoveries) redactor.redact(recovery.cause);
  return drift;
}

}  // namespace space::planner
