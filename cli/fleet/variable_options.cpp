#include "cli/fleet/variable_options.hpp"

namespace space::cli {

void declare_variable_options(Command& command, planner::LoadOptions& options) {
  command.option("--var", options.variables, "Set a variable: NAME=VALUE")
      .option("--var-file", options.variable_files, "Set variables from a YAML or JSON file");
}

}  // namespace space::cli
