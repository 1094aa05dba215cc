#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/report/inventory.hpp"
#include "planner/report/style.hpp"
#include "server/client/client.hpp"

namespace space::cli {
namespace {

struct ListOptions {
  std::string path = ".";
  std::string format = "text";
  bool all = false;
};

using Listing = std::vector<planner::ListedSandbox>;

Listing list_here(const std::string& fleet, bool all) {
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(fleet);
  Listing sandboxes = planner::list_sandboxes(state, control.refresh_aloud(state), all);
  const auto way_to = [&](const std::string& node) { return control.roster().sender(node); };
  for (auto& claim : planner::list_claims(planner::claims_of(control.database().session(), fleet), way_to)) {
    sandboxes.push_back(std::move(claim));
  }
  return sandboxes;
}

Listing list_through(const server::Client& client, const std::string& fleet, bool all) {
  const std::string target = fmt::format("/v1/fleets/{}/sandboxes?all={}", http::percent_encode(fleet), all);
  return from_json<Listing>(client.call("GET", target)["items"]);
}

int list_fleet(const ListOptions& options) {
  const std::string fleet = planner::load_fleet_name(options.path);
  const auto client = server::Client::from_settings();
  const Listing sandboxes = client ? list_through(*client, fleet, options.all) : list_here(fleet, options.all);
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
  root.subcommand("ls", "List the fleet's sandboxes, declared and claimed")
      .option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .flag("--all", options->all, "Add the members of its pools")
      .action([options] { return list_fleet(*options); });
}

}  // namespace space::cli
