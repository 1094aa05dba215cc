#pragma once

#include <string>

#include "planner/diff/plan.hpp"

namespace space::planner {

// Why the plan cannot be applied, if it gives an emulating node a goal with `isolation: kvm`. Otherwise empty.
// The node would refuse that goal too, but only after a replacement had deleted the old sandbox.
std::string isolation_refusal(const Plan& plan, const Observed& observed);

// Throws "needs_kvm". It ends both plan and apply, once the plan is printed.
void require_isolation(const Plan& plan, const Observed& observed);

}  // namespace space::planner
