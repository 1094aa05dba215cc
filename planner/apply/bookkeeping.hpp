#pragma once

#include <vector>

#include "planner/apply/attempt.hpp"

// What an apply records apart from its steps.
namespace space::planner {

// Before the first step: moves, lifecycles, the nodes' ids, and the restores, which a killed apply must not forget.
// Throws "other_node" if a plan that asked no node is about to reach the wrong machine.
StateChange opening_change(const Plan& plan, const std::vector<Step>& steps, const Attempts& attempts,
                           const Nodes& nodes, const providers::Registry& kinds);

// Once every step is done: outputs and checks.
StateChange closing_change(const Plan& plan);

}  // namespace space::planner
