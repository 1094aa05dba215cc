#pragma once

#include "cli/installation/delivery.hpp"
#include "cli/installation/operator.hpp"
#include "planner/diff/plan.hpp"
#include "planner/history/saved_plan.hpp"
#include "planner/installation/operator_file.hpp"

// What an apply does for credentials and the operator's file. With neither, that is one read of the database.
namespace space::cli {

// Call it once the plan is approved, even one with no changes. It puts the view's file in force, reads the sources,
// stores their values, sends all that to the node, and says which credentials have no value. `folder` is the fleet's.
// Throws "stale_plan" if another file has come into force since the view.
void before_goals(const Installation& installation, planner::Database& database, const planner::Plan& plan,
                  const planner::Observed& observed, const OperatorView& view, const fs::path& folder);

// The folder of a saved plan's fleet, in the checkout around the current folder.
fs::path folder_of(const planner::SavedPlan& saved);

// Call it after the steps, however they ended. It drops the values of what they deleted.
void after_goals(const Installation& installation, planner::Database& database, const planner::Plan& plan);

// The operator's part of before_goals(), for `space operator apply`.
void apply_operator_file(Delivery& delivery, const planner::OperatorFile& file);

}  // namespace space::cli
