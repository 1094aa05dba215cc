#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/inventory.hpp"

namespace space::cli {
namespace {

struct ListOptions {
  std::string path = ".";
  std::string format = "text";
  bool all = false;
};

int list_fleet(const ListOptions& options) {
  const std::string fleet = planner::load_fleet_name(options.path);
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(fleet);
  const auto sandboxes = planner::list_sandboxes(state, control.refresh_aloud(state), options.all);
  if (options.format == "json") {
    print_json(to_json(sandboxes));
    return 0;
  }
  std::vector<std::vector<std::string>> rows{{"ADDRESS", "ID", "STATE", "NODE", "PID"}};
  for (const planner::ListedSandbox& sandbox : sandboxes) {
    rows.push_back({planner::one_line(sandbox.address), sandbox.id, sandbox.state, sandbox.node,
                    sandbox.pid ? std::to_string(*sandbox.pid) : "-"});
  }
  print(table(rows));
  return 0;
}

}  // namespace

void add_ls(Command& root) {
  const auto options = std::make_shared<ListOptions>();
  root.subcommand("ls", "List the fleet's sandboxes")
      .option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .flag("--all", options->all, "Add the members of its pools")
      .action([options] { return list_fleet(*options); });
}

}  // namespace space::cli
