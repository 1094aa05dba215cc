#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "planner/graph/cycle.hpp"
#include "providers/registry.hpp"

namespace space::cli {
namespace {

struct PlanOptions {
  std::string path = ".";
  std::string format = "text";
  bool detailed_exitcode = false;
  bool destroy = false;
  bool no_refresh = false;
};

int plan_fleet(const PlanOptions& options) {
  const planner::Manifest manifest = options.destroy ? emptied_manifest(options.path) : read_manifest(options.path);
  planner::checked_edges(manifest.resources);

  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(manifest.fleet);
  const planner::Observed observed =
      options.no_refresh ? planner::Observed() : planner::refresh(state, control.nodes());
  const planner::Plan plan = planner::make_plan(manifest, state, observed, providers::builtin_kinds());

  const planner::PlanContext context = control.context_of(plan, observed);
  if (options.format == "json") {
    print_json(planner::plan_json(plan, context));
  } else {
    print(planner::plan_text(plan, context, stdout_style()));
  }
  return options.detailed_exitcode && !plan.changes.empty() ? 2 : 0;
}

}  // namespace

void add_plan(Command& root) {
  const auto options = std::make_shared<PlanOptions>();
  root.subcommand("plan", "Show what apply would change")
      .option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .flag("--detailed-exitcode", options->detailed_exitcode, "Exit with 2 if there are changes")
      .flag("--destroy", options->destroy, "Show what destroy would delete")
      .flag("--no-refresh", options->no_refresh, "Take the nodes to be as state says")
      .action([options] { return plan_fleet(*options); });
}

}  // namespace space::cli
