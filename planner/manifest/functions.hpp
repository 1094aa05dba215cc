#pragma once

#include <span>
#include <string_view>

#include "planner/manifest/operands.hpp"

namespace space::planner {

// A function of expressions. Each is pure: none reads a file, the environment or the clock.
struct Function {
  std::string_view name;
  std::string_view parameters;  // for messages and the reference
  size_t least;
  size_t most;
  Value (*call)(std::span<const Value> arguments, Workshop& workshop);  // null for `if`, which is lazy
};

std::span<const Function> functions();
// Throws "bad_expression" if there is none, or it takes another number of arguments.
const Function& find_function(std::string_view name, size_t arguments);

}  // namespace space::planner
