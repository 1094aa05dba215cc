#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/installation/operator_file.hpp"
#include "planner/installation/store.hpp"
#include "planner/state/database.hpp"

namespace space::cli {

// SPACE_OPERATOR_FILE, or else its place in the home.
fs::path operator_path();
// Nothing if the home has none. A file that the setting names must be there.
std::optional<planner::OperatorFile> local_operator_file();

// What a plan needs to know of the operator.
struct OperatorView {
  planner::OperatorFile in_force;
  // What the plan is held to, and its apply puts in force: this machine's file, or without one, what is in force.
  planner::OperatorFile file;
  std::vector<planner::StoredValue> stored;  // read only if `file` shares a credential
};

OperatorView operator_for_plan(planner::Database& database, const std::string& fleet);
// Its `file`, for a command that needs no installation. It starts nothing, and warns if the database does not answer.
planner::OperatorFile operator_at_hand();

}  // namespace space::cli
