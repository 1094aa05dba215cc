#pragma once

#include <vector>

#include "planner/report/drift.hpp"

namespace space::planner {

// Adds a finding for all that the plan would change. What is expected is the manifest, and what is observed is state.
void find_unapplied(const Plan& plan, std::vector<Finding>& findings);

}  // namespace space::planner
