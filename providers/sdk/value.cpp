#include "providers/sdk/value.hpp"

#include <algorithm>

namespace space::providers {

const Value* Value::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find(children, name, &Value::key);
  return found == children.end() ? nullptr : &*found;
}

std::span<const Value> Value::items() const {
  return is_list() || shape == Shape::kNothing ? children : std::span(this, 1);
}

}  // namespace space::providers
