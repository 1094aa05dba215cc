#include "cli/fleet/proposal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "planner/fleet/isolation.hpp"
#include "planner/fleet/restores.hpp"
#include "planner/graph/cycle.hpp"
#include "planner/installation/permits.hpp"
#include "planner/report/operator_changes.hpp"
#include "providers/registry.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::cli {
namespace {

using planner::Action;

planner::Manifest manifest_for(const PlanRequest& request, planner::OutsideSources& sources, SecretGuard& guard) {
  if (request.destroy) {
    if (!request.options.replace.empty() || !request.options.restore.empty()) {
      throw Error("usage", "--destroy goes with neither --replace nor --restore");
    }
    return emptied_manifest(request.path);
  }
  planner::LoadOptions options = request.variables;
  options.sources = &sources;
  planner::Manifest manifest = guard.read(request.path, options);
  planner::checked_edges(manifest.resources);
  return manifest;
}

planner::Plan plan_for(const LoadedFleet& fleet, const planner::FleetState& state, const planner::Observed& observed,
                       const PlanRequest& request) {
  fleet.guard.admit(state);
  return planner::make_plan(fleet.manifest, state, observed, providers::builtin_kinds(), request.options);
}

std::map<std::string, int64_t> kept_disks(const planner::Review& review) {
  std::map<std::string, int64_t> kept;
  for (const auto& [record, seconds] : review.disk_kept_for) kept.emplace(record->id, seconds);
  return kept;
}

std::string digest_of_operator_changes(const planner::Review& review) {
  return review.operator_changes.empty() ? "" : crypto::digest_of(to_json(review.operator_changes).dump());
}

}  // namespace

LoadedFleet::LoadedFleet(const PlanRequest& request)
    : checkout(request.path), sources(request.path), manifest(manifest_for(request, sources, guard)) {}

Proposal::Proposal(const ControlPlane& control, Snapshot snapshot, const LoadedFleet& fleet, const PlanRequest& request)
    : state_(std::move(snapshot.state)),
      observed_(std::move(snapshot.observed)),
      operator_view_(std::move(snapshot.operator_view)),
      precedent_(std::move(snapshot.precedent)),
      plan_(plan_for(fleet, state_, observed_, request)),
      origin_(fleet.checkout.origin_of(fleet.manifest)),
      notices_(planner::notices_for(plan_, origin_, precedent_, fleet.checkout)) {
  review(control);
  if (!request.variables.fingerprints || fleet.manifest.given_secrets.empty()) return;
  context_.warnings.push_back(
      {"secrets_assumed", "sensitive values were not read, and are taken to be as last applied."});
}

Proposal::Proposal(const ControlPlane& control, Snapshot snapshot, const planner::SavedPlan& saved)
    : state_(std::move(snapshot.state)),
      observed_(std::move(snapshot.observed)),
      operator_view_(std::move(snapshot.operator_view)),
      precedent_(std::move(snapshot.precedent)),
      origin_(saved.origin),
      notices_(saved.notices) {
  planner::check_same_revision(saved.reviewed, state_);
  require_every_node(observed_);
  plan_ = planner::make_plan(saved.manifest, state_, observed_, providers::builtin_kinds(), saved.options);
  planner::check_same_changes(saved.reviewed, plan_);
  if (plan_.has_changes()) planner::check_not_overtaken(saved.reviewed, precedent_.facts.confirmations);
  review(control);
  planner::check_disks_kept(saved.reviewed, kept_disks(context_.review));
  planner::check_operator_changes(saved.reviewed, digest_of_operator_changes(context_.review));
}

planner::Reviewed Proposal::reviewed(planner::Database& database) const {
  planner::Reviewed reviewed = planner::reviewed_of(plan_, database);
  reviewed.confirmations = precedent_.facts.confirmations;
  reviewed.kept_disks = kept_disks(context_.review);
  reviewed.operator_changes = digest_of_operator_changes(context_.review);
  return reviewed;
}

void Proposal::review(const ControlPlane& control) {
  context_ = control.context_of(plan_, observed_);
  accelerators_ = control.accelerators(observed_);
  for (const planner::Notice& notice : notices_) context_.notices.push_back({notice.code, notice.message});
  context_.commit = origin_.commit;
  context_.dirty = origin_.dirty.value_or(false);
  context_.review = planner::review_plan(plan_, *plan_.manifest, observed_,
                                         {operator_view_.in_force.terms, operator_view_.file.terms});
  context_.review.operator_changes = planner::operator_changes(operator_view_.in_force, operator_view_.file);
}

void Proposal::present(const std::string& format) const {
  if (format == "json") {
    print_json(planner::plan_json(plan_, context_));
  } else {
    print(format == "markdown" ? planner::plan_markdown(plan_, context_)
                               : planner::plan_text(plan_, context_, stdout_style()));
  }
  planner::check_not_protected(plan_);
  planner::require_permitted(state_.fleet, plan_.desired, operator_view_.file, operator_view_.stored);
  planner::require_checks_pass(context_.review);
  planner::require_isolation(plan_, accelerators_);
  planner::require_restores_fit(plan_);
}

bool Proposal::trips(const std::set<Gate>& gates) const {
  bool tripped = false;
  for (const Gate gate : gates) {
    const std::string reason = reason_to_trip(gate);
    if (reason.empty()) continue;
    tell(fmt::format("--fail-on {}: the plan {}.", name_of(gate), reason));
    tripped = true;
  }
  return tripped;
}

std::string Proposal::reason_to_trip(Gate gate) const {
  const auto if_any = [&](Action action) {
    const size_t count = plan_.count(action);
    return count == 0 ? "" : fmt::format("would {} {}", name_of(action), counted(count, "resource", "resources"));
  };
  switch (gate) {
    case Gate::kWiden:
      return context_.review.widens() ? "widens access" : "";
    case Gate::kDestroy:
      return if_any(Action::kDelete);
    case Gate::kReplace:
      return if_any(Action::kReplace);
    case Gate::kBehind:
      break;
  }
  return std::ranges::any_of(notices_, &planner::Notice::is_behind) ? "is not known to contain the last applied commit"
                                                                    : "";
}

}  // namespace space::cli
