#pragma once

#include "planner/diff/intentions.hpp"

namespace space::planner {

// Compares the plan's desired resources with its state and with what was observed, and fills in what follows: its kept
// records, changes and renames. Throws "no_kept_disk".
void find_changes(Plan& plan, const Intentions& intentions, const Observed& observed, const providers::Registry& kinds);

}  // namespace space::planner
