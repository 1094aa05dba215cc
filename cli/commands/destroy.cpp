#include <memory>

#include "cli/fleet/apply_fleet.hpp"

namespace space::cli {

void add_destroy(Command& root) {
  const auto options = std::make_shared<ApplyOptions>();
  options->destroy = true;
  Command command = root.subcommand("destroy", "Delete everything in the fleet");
  declare_apply_options(command, *options);
  command.action([options] { return apply_fleet(*options); });
}

}  // namespace space::cli
