#pragma once

#include <vector>

#include "planner/fleet/operators.hpp"
#include "planner/installation/operator_file.hpp"

namespace space::planner {

// Sorted by setting. Empty if the files mean the same. What is not known to narrow access counts as widening it.
std::vector<OperatorChange> operator_changes(const OperatorFile& before, const OperatorFile& after);

}  // namespace space::planner
