#include "planner/manifest/secrets.hpp"

#include <algorithm>

#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {

bool is_declared_sensitive(const Value& declaration) {
  return std::ranges::any_of(declaration.children, [](const Value& member) {
    const bool is_meant = member.key.starts_with("sensitive") || nearest_spelling(member.key, std::array{"sensitive"});
    return is_meant && to_lower(member.text) != "false";
  });
}

void conceal(const Value& value, Diagnostics& diagnostics) {
  if (value.span) diagnostics.conceal(value.span);
  if (value.key_span) diagnostics.conceal(value.key_span);
  for (const Value& child : value.children) conceal(child, diagnostics);
}

}  // namespace space::planner
