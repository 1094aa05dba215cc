#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/history_report.hpp"

namespace space::cli {
namespace {

int list_fleets(const std::string& format) {
  ControlPlane control(Need::kObserve);
  const std::vector<planner::FleetSummary> fleets = planner::read_fleets(control.database());
  if (format == "json") {
    Json all = Json::array();
    for (const planner::FleetSummary& fleet : fleets) all.push_back(planner::fleet_json(fleet));
    print_json(all);
  } else {
    print(fleets.empty() ? "No fleet has been applied.\n" : table(planner::fleet_rows(fleets)));
  }
  return 0;
}

}  // namespace

void add_fleet(Command& root) {
  const auto format = std::make_shared<std::string>("text");
  root.subcommand("fleet", "Look at all the fleets of this installation")
      .subcommand("ls", "List the fleets, with the folder and commit that each was last applied from")
      .choice("--format", *format, {"text", "json"}, "The form of the output")
      .action([format] { return list_fleets(*format); });
}

}  // namespace space::cli
