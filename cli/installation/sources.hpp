#pragma once

#include <string>
#include <vector>

#include "planner/installation/operator_file.hpp"
#include "planner/run/sourced.hpp"
#include "support/base/files.hpp"

// Reads secrets from this machine's variables and files. Only what applies something calls these.
namespace space::cli {

using planner::Sourced;
using planner::value_for;

// Both throw for a source that is there, and cannot be read or holds no fit value.
std::vector<Sourced> read_operator_sources(const planner::OperatorFile& file);
// Relative paths lead from `folder`. A source of the operator's, or the installation's key, is refused.
std::vector<Sourced> read_fleet_sources(const std::string& fleet, const std::vector<planner::LocalSource>& sources,
                                        const planner::OperatorFile& file, const fs::path& folder);

}  // namespace space::cli
