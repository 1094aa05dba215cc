#pragma once

#include <array>
#include <string_view>

#include "planner/manifest/operands.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

enum class VariableType { kString, kInteger, kNumber, kBoolean, kList, kMap, kAny };
constexpr auto enum_names(VariableType /*unused*/) {
  return std::array{"string", "integer", "number", "boolean", "list", "map", "any"};
}

// The operand as a value of that type, in its usual spelling. Null suits every type. Throws "bad_value", which starts
// with `name`, and does not show a value that is secret.
Value as_type(VariableType type, Value value, std::string_view name, bool is_secret, Workshop& workshop);

// The keys of a variable's declaration.
const providers::Record& variable_keys();

}  // namespace space::planner
