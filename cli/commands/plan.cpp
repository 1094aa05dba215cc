#include <fmt/core.h>

#include <memory>

#include "cli/fleet/plan_file.hpp"
#include "cli/fleet/variable_options.hpp"
#include "planner/manifest/fleet_path.hpp"
#include "support/base/error.hpp"

namespace space::cli {
namespace {

struct PlanCommand {
  PlanRequest request;
  std::optional<std::string> out;
  bool detailed_exitcode = false;
  bool without_secrets = false;
};

void check_usage(const PlanCommand& options) {
  if (options.out) check_plan_destination(*options.out);
  if (options.out && options.without_secrets) {
    throw Error("usage", "--out does not go with --without-secrets", "a saved plan must know which secrets it is for");
  }
  planner::check_fleet_path(options.request.path);
  if (planner::is_saved_plan(options.request.path)) {
    throw Error("usage", fmt::format("{} is a saved plan, not a manifest", options.request.path),
                "`space apply` takes it; to plan again, name the fleet's folder");
  }
}

int plan_fleet(const PlanCommand& options) {
  PlanRequest request = options.request;
  const std::set<Gate> gates = gates_of(request);
  check_usage(options);
  HeadStart head_start(request.path, !request.no_refresh);
  std::optional<HeadStart::Result> early;
  if (options.without_secrets) {
    early = head_start.finish(planner::load_fleet_name(request.path));
    request.variables.fingerprints = applied_secrets(early->snapshot.state, early->snapshot.precedent.facts);
  }
  LoadedFleet fleet(request);

  auto [control, snapshot] = early ? std::move(*early) : head_start.finish(fleet.manifest.fleet);
  const Proposal proposal(*control, std::move(snapshot), fleet, request);
  proposal.present(request.format);

  const bool tripped = proposal.trips(gates);
  const bool pending = options.detailed_exitcode && proposal.has_changes();
  if (options.out) save_plan(*options.out, proposal, fleet, request, control->database());
  if (tripped) return kExitGateTripped;
  return pending ? kExitChangesPending : 0;
}

}  // namespace

void add_plan(Command& root) {
  const auto options = std::make_shared<PlanCommand>();
  Command command = root.subcommand("plan", "Show what apply would change");
  command.option("PATH", options->request.path, "The fleet's folder or file");
  declare_plan_options(command, options->request);
  declare_without_secrets(command, options->without_secrets);
  command.option("--out", options->out, "Save the plan in this file, for `space apply FILE`")
      .flag("--detailed-exitcode", options->detailed_exitcode, "Exit with 2 if there are changes")
      .flag("--destroy", options->request.destroy, "Show what destroy would delete")
      .action([options] { return plan_fleet(*options); });
}

}  // namespace space::cli
