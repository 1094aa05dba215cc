#pragma once

#include "planner/installation/operator_file.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

// The keys of an operator's file.
const providers::Record& operator_keys();

// From what those keys have read without a mistake.
OperatorFile operator_file_of(const Json& keys);

}  // namespace space::planner
