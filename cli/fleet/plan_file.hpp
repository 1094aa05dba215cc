#pragma once

#include <string>

#include "cli/fleet/loaded_fleet.hpp"
#include "planner/history/saved_plan.hpp"

// The two ends of a saved plan: `plan --out FILE` and `apply FILE`.
namespace space::cli {

// Throws "usage" for a name that would spoil a manifest or a device.
void check_plan_destination(const std::string& file);
// Takes the fleet's manifest.
void save_plan(const std::string& file, const planner::PlanOutcome& outcome, LoadedFleet& fleet,
               const PlanRequest& request);

// Reads the plan that `request.path` names, with its local files and its sensitive values, which it may ask for.
// Refuses flags that would change it.
planner::SavedPlan open_plan(const PlanRequest& request);
// It points into the plan.
planner::Wish wish_of(const planner::SavedPlan& saved);
// The folder of its fleet, in the checkout around the current folder.
fs::path folder_of(const planner::SavedPlan& saved);

}  // namespace space::cli
