#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/base/json.hpp"

namespace space::providers {

constexpr size_t kLongestName = 63;

// Whether a fleet, a module or a resource may be called this: letters, digits, "-" and "_", starting with neither of
// the last two.
bool is_name(std::string_view text);

// Names a resource: template.python, sandbox.builder[0], sandbox.dev["ann"], module.ci.pool.runners.
// Or a module, such as module.ci, which has no kind and no name.
// Addresses sort by meaning, so [2] comes before [10].
struct Address {
  std::vector<std::string> modules;
  std::string kind;
  std::string name;
  std::variant<std::monostate, int64_t, std::string> key;

  // Throws "bad_address".
  static Address parse(std::string_view text);
  std::string text() const;
  bool is_module() const { return kind.empty(); }
  bool has_key() const { return !std::holds_alternative<std::monostate>(key); }

  Json to_json() const { return text(); }
  static Address from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const Address&) const = default;
};

}  // namespace space::providers
