#pragma once

#include <map>
#include <set>
#include <vector>

#include "planner/graph/steps.hpp"

namespace space::planner {

// For each in-place update of a thing that others use: the steps that change what else those users have. These are the
// updates of other things that they use, and their own steps where their edges change.
//
// No order of steps could keep a user from having a mix of old and new, so the node is told, and holds each user at the
// old until it has them all.
using Companions = std::map<const Step*, std::set<const Step*>>;
Companions find_companions(const Plan& plan, const std::vector<Step>& steps);

}  // namespace space::planner
