#pragma once

#include "cli/command.hpp"
#include "planner/manifest/load.hpp"

namespace space::cli {

// --var and --var-file, for every command that loads a manifest.
void declare_variable_options(Command& command, planner::LoadOptions& options);
void declare_without_secrets(Command& command, bool& chosen);

}  // namespace space::cli
