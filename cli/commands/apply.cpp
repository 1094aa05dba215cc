#include <memory>

#include "cli/fleet/apply_fleet.hpp"

namespace space::cli {

void add_apply(Command& root) {
  const auto options = std::make_shared<ApplyOptions>();
  Command command = root.subcommand("apply", "Make the fleet match its manifest");
  command.option("PATH", options->plan.path, "The fleet's folder or file, or a saved plan");
  declare_apply_options(command, *options);
  command.flag("--destroy", options->plan.destroy, "The same as `space destroy`").action([options] {
    return apply_fleet(*options);
  });
}

}  // namespace space::cli
