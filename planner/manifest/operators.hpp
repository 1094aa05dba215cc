#pragma once

#include <string_view>

#include "planner/manifest/operands.hpp"

namespace space::planner {

// Arithmetic and comparison. The evaluator has && and ||, which are lazy.
Value apply_operator(std::string_view sign, const Value& left, const Value& right, Workshop& workshop);

// An item of a list, or a member of a map.
Value element_of(const Value& whole, const Value& index);

bool is_less(Number left, Number right);

}  // namespace space::planner
