#pragma once

#include "planner/diff/plan.hpp"

namespace space::planner {

// Throws "disk_too_small" if a sandbox is to start from a kept disk that is larger than its own. The node would refuse
// too, but only after the sandbox that it replaces was deleted.
void require_restores_fit(const Plan& plan);

}  // namespace space::planner
