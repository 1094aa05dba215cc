#include <memory>

#include "cli/fleet/apply_fleet.hpp"

namespace space::cli {

void add_destroy(Command& root) {
  const auto options = std::make_shared<ApplyOptions>();
  options->plan.destroy = true;
  Command command = root.subcommand("destroy", "Delete everything in the fleet");
  command.option("PATH", options->plan.path, "The fleet's folder or file");
  declare_apply_options(command, *options);
  command.action([options] { return apply_fleet(*options); });
}

}  // namespace space::cli
