#pragma once

#include "cli/installation/delivery.hpp"
#include "planner/installation/operator_file.hpp"

namespace space::cli {

// What an apply does for the operator's file, for `space operator apply`.
void apply_operator_file(Delivery& delivery, const planner::OperatorFile& file);

}  // namespace space::cli
