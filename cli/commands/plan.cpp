#include <memory>

#include "cli/fleet/plan_file.hpp"

namespace space::cli {
namespace {

struct PlanCommand {
  PlanRequest request;
  std::optional<std::string> out;
  bool detailed_exitcode = false;
};

int plan_fleet(const PlanCommand& options) {
  const PlanRequest& request = options.request;
  const std::set<Gate> gates = gates_of(request);
  if (options.out) check_plan_destination(*options.out);
  HeadStart head_start(request.path, !request.no_refresh);
  LoadedFleet fleet(request);

  auto [control, snapshot] = head_start.finish(fleet.manifest.fleet);
  const Proposal proposal(*control, std::move(snapshot), fleet, request);
  proposal.present(request.format);

  const bool tripped = proposal.trips(gates);
  const bool pending = options.detailed_exitcode && proposal.plan().has_changes();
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
  command.option("--out", options->out, "Save the plan in this file, for `space apply FILE`")
      .flag("--detailed-exitcode", options->detailed_exitcode, "Exit with 2 if there are changes")
      .flag("--destroy", options->request.destroy, "Show what destroy would delete")
      .action([options] { return plan_fleet(*options); });
}

}  // namespace space::cli
