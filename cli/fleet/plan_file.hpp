#pragma once

#include <string>

#include "cli/fleet/proposal.hpp"

// The two ends of a saved plan: `plan --out FILE` and `apply FILE`.
namespace space::cli {

// Throws "usage" for a name that would spoil a manifest or a device.
void check_plan_destination(const std::string& file);
// Takes the fleet's manifest, so the proposal is of no use afterwards.
void save_plan(const std::string& file, const Proposal& proposal, LoadedFleet& fleet, const PlanRequest& request,
               planner::Database& database);

// Reads the plan that `request.path` names, with its local files and its sensitive values, which it may ask for.
// Refuses flags that would change it.
planner::SavedPlan open_plan(const PlanRequest& request);

}  // namespace space::cli
