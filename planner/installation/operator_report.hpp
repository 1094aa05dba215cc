#pragma once

#include <string>

#include "planner/installation/operator_file.hpp"

// What an operator's file means, whatever its spelling and its place.
namespace space::planner {

Json operator_json(const OperatorFile& file);
// A line for each thing that it sets.
std::string operator_text(const OperatorFile& file);

}  // namespace space::planner
