#pragma once

#include <vector>

#include "planner/diff/intentions.hpp"

namespace space::planner {

// Puts the recorded values in place of those that ignore_changes names, except where a resource is made anew anyway.
// Returns the old builds that are thereby still named.
//
// It relies on two names in attributes: `hash` sums up those that force a replacement, and `X_hash` is the hash of the
// resource that X names.
Pins ignore_changes(std::vector<providers::Resource>& desired, const FleetState& state, const Observed& observed,
                    const providers::Registry& kinds, const Intentions& intentions);

}  // namespace space::planner
