#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/inventory.hpp"

namespace space::cli {
namespace {

struct ShowOptions {
  std::optional<std::string> address;
  std::string format = "text";
};

Json fleet_json(const planner::FleetState& state, const planner::Observed& observed, const std::string& installation) {
  Json resources = Json::array();
  for (const planner::Record& record : state.records) resources.push_back(planner::resource_json(record, observed));
  Json json = planner::heading_json(state, installation);
  json.set("resources", std::move(resources));
  return json;
}

std::string fleet_text(const planner::FleetState& state, const planner::Observed& observed,
                       const std::string& installation) {
  const planner::Style style = stdout_style();
  std::string text = planner::heading_text(state, installation) + '\n';
  for (const planner::Record& record : state.records) text += '\n' + planner::resource_text(record, observed, style);
  return state.records.empty() ? text + "\nThe fleet holds nothing.\n" : text;
}

int show_fleet(const ShowOptions& options) {
  const std::string fleet = planner::load_fleet_name(".");
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(fleet);
  const planner::Record* record = options.address ? &planner::record_named(state, *options.address) : nullptr;
  const planner::Observed observed = control.refresh_aloud(state);
  const std::string& installation = control.installation().name;
  if (options.format == "json") {
    print_json(record != nullptr ? planner::resource_json(*record, observed)
                                 : fleet_json(state, observed, installation));
  } else {
    print(record != nullptr ? planner::resource_text(*record, observed, stdout_style())
                            : fleet_text(state, observed, installation));
  }
  return 0;
}

}  // namespace

void add_show(Command& root) {
  const auto options = std::make_shared<ShowOptions>();
  root.subcommand("show", "Show resources as recorded, and as their node sees them")
      .option("ADDR", options->address, "One resource's address or id")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .action([options] { return show_fleet(*options); });
}

}  // namespace space::cli
