#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "planner/installation/operator_file.hpp"
#include "planner/installation/store.hpp"
#include "planner/state/record.hpp"

// What `space credential ls` shows. It needs no key, so it cannot show a value.
namespace space::planner {

enum class ValueStatus {
  kSet,
  kRevoked,
  kMissing,
  kVault,      // the node reads it
  kInherited,  // from the installation
};
constexpr auto enum_names(ValueStatus /*unused*/) {
  return std::array{"set", "revoked", "missing", "vault", "inherited"};
}

struct ListedValue {
  std::string name;
  wire::Scope scope = wire::Scope::kFleet;
  std::optional<std::string> holder;  // its address, or its id if state does not have it
  ValueStatus status = ValueStatus::kMissing;
  bool declared = false;
  std::optional<std::string> source;
  std::optional<std::string> placeholder;
  std::optional<std::string> changed_at;
  std::optional<std::string> changed_by;
  SPACE_FIELDS(name, scope, holder, status, declared, source, placeholder, changed_at, changed_by)
};

// One for each stored value, and for each declared credential or secret of the operator that has none of its own.
// The installation's come first.
std::vector<ListedValue> list_values(const FleetState& state, const std::vector<StoredValue>& stored,
                                     const OperatorFile& file);

}  // namespace space::planner
