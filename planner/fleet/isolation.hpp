#pragma once

#include <map>
#include <string>

#include "planner/diff/plan.hpp"

namespace space::planner {

// By the node's name. For one that does not run yet, the one that it is bound to take, if that is known.
using Accelerators = std::map<std::string, std::string>;

// Why the plan cannot be applied, if it gives an emulating node a goal with `isolation: kvm`. Otherwise empty.
// The node would refuse that goal too, but only after a replacement had deleted the old sandbox.
std::string isolation_refusal(const Plan& plan, const Accelerators& accelerators);

// Throws "needs_kvm". It ends both plan and apply, once the plan is printed.
void require_isolation(const Plan& plan, const Accelerators& accelerators);

}  // namespace space::planner
