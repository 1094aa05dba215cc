#include "cli/fleet/variable_options.hpp"

namespace space::cli {

void declare_variable_options(Command& command, planner::LoadOptions& options) {
  command.option("--var", options.variables, "Set a variable: NAME=VALUE")
      .option("--var-file", options.variable_files, "Set variables from a YAML or JSON file");
}

void declare_without_secrets(Command& command, bool& chosen) {
  command.flag("--without-secrets", chosen, "Read no sensitive variable, and take each to be as it was applied");
}

}  // namespace space::cli
