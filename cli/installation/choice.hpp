#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "planner/installation/listing.hpp"
#include "planner/state/database.hpp"

// Which value the arguments of `space credential` mean.
namespace space::cli {

struct ScopeOptions {
  bool installation = false;
  std::optional<std::string> pool;
  std::optional<std::string> sandbox;

  // That of the current folder, or nothing for the installation. Throws "usage" for two scopes.
  std::string fleet() const;
};

void declare_scope_options(Command& command, ScopeOptions& options);

// What one snapshot says of a fleet's values and the installation's.
struct KnownValues {
  KnownValues(planner::Database& database, const std::string& fleet);

  planner::FleetState state;
  std::vector<planner::StoredValue> stored;
  std::vector<planner::ListedValue> listed;
};

struct ChosenValue {
  // `given` is a credential's address, or its name. Throws "not_found" for a pool or sandbox that is not there.
  ChosenValue(const KnownValues& known, const ScopeOptions& scope, const std::string& given);

  planner::Slot slot;
  std::string text;  // "credential.github for sandbox.dev"
  bool is_declared = false;
  bool is_known = false;  // declared, or stored in some scope
  std::string advice;     // for one that is not declared: the nearest name that is
};

}  // namespace space::cli
