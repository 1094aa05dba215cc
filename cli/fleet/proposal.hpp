#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/fleet/head_start.hpp"
#include "cli/fleet/plan_request.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "planner/history/saved_plan.hpp"

// The one way from flags to a plan, its review and its report.
namespace space::cli {

constexpr int kExitChangesPending = 2;
constexpr int kExitGateTripped = 3;

// A fleet as its folder has it now. It needs no installation.
struct LoadedFleet {
  explicit LoadedFleet(const PlanRequest& request);

  planner::Checkout checkout;
  planner::NotedSources sources;
  SecretGuard guard;
  planner::Manifest manifest;
};

// A plan with all that it points into, but for the manifest, which must outlive it.
class Proposal {
 public:
  Proposal(const ControlPlane& control, Snapshot snapshot, const LoadedFleet& fleet, const PlanRequest& request);
  // Throws "stale_plan" unless it comes out as it was reviewed.
  Proposal(const ControlPlane& control, Snapshot snapshot, const planner::SavedPlan& saved);
  Proposal(const Proposal&) = delete;
  Proposal& operator=(const Proposal&) = delete;
  ~Proposal() = default;

  const planner::Plan& plan() const { return plan_; }
  const planner::PlanContext& context() const { return context_; }
  const planner::Observed& observed() const { return observed_; }
  const OperatorView& operator_view() const { return operator_view_; }
  // To the fleet, or to the operator's file.
  bool has_changes() const { return plan_.has_changes() || !context_.review.operator_changes.empty(); }
  const planner::Origin& origin() const { return origin_; }
  const std::vector<planner::Notice>& notices() const { return notices_; }
  const planner::Precedent& precedent() const { return precedent_; }
  planner::Reviewed reviewed(planner::Database& database) const;

  // Prints the plan. Then throws if prevent_destroy or a check forbids it.
  void present(const std::string& format) const;
  // Says on stderr which of the gates the plan trips, if any.
  bool trips(const std::set<Gate>& gates) const;

 private:
  void review(const ControlPlane& control);
  std::string reason_to_trip(Gate gate) const;

  planner::FleetState state_;
  planner::Observed observed_;
  OperatorView operator_view_;
  planner::Precedent precedent_;
  planner::Plan plan_;
  planner::Origin origin_;
  std::vector<planner::Notice> notices_;
  planner::PlanContext context_;
  planner::Accelerators accelerators_;
};

}  // namespace space::cli
