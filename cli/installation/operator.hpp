#pragma once

#include <optional>

#include "planner/installation/operator_file.hpp"

namespace space::cli {

// SPACE_OPERATOR_FILE, or else its place in the home.
fs::path operator_path();
// Nothing if the home has none. A file that the setting names must be there.
std::optional<planner::OperatorFile> local_operator_file();

// That file, or else the one in force, for a command that needs no installation. It starts nothing, and warns if the
// database does not answer.
planner::OperatorFile operator_at_hand();

}  // namespace space::cli
