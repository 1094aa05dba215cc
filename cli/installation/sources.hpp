#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/installation/operator_file.hpp"
#include "planner/installation/store.hpp"
#include "support/base/files.hpp"

// Reads secrets from this machine's variables and files. Only what applies something calls these.
namespace space::cli {

// What a source gave.
struct Sourced {
  planner::Slot slot;
  std::string source;           // described
  std::optional<Secret> value;  // nothing if the variable is unset or empty, or the file is missing
};

// Both throw for a source that is there, and cannot be read or holds no fit value.
std::vector<Sourced> read_operator_sources(const planner::OperatorFile& file);
// Relative paths lead from `folder`. A source of the operator's, or the installation's key, is refused.
std::vector<Sourced> read_fleet_sources(const planner::Plan& plan, const planner::OperatorFile& file,
                                        const fs::path& folder);

// The value for the secret of that name, from bytes as a person saved or piped them. Throws "bad_secret".
Secret value_for(std::string_view name, std::string bytes);

// Adds a line to `news` for each value that was stored or refused, to be told once the transaction has ended.
void store_sourced(planner::Store& store, const std::vector<Sourced>& all, std::vector<std::string>& news);

}  // namespace space::cli
