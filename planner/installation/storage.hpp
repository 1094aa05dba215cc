#pragma once

#include "planner/diff/plan.hpp"

namespace space::planner {

// Adds to each change of a store or a key, and of a sandbox's or pool's choice of one, what becomes of stored data.
// Pure.
void explain_storage(Plan& plan);

}  // namespace space::planner
