#include "planner/report/drift.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"

namespace space::cli {
namespace {

struct DriftOptions {
  std::string path = ".";
  std::string format = "text";
};

int report_drift(const DriftOptions& options) {
  const planner::Manifest manifest = read_manifest(options.path);
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(manifest.fleet);
  const planner::Observed observed = planner::refresh(state, control.nodes());
  // An apply that began after the snapshot would make the node's report look like drift.
  const planner::Drift drift =
      control.database().changed_since(state)
          ? planner::Drift{.verdict = planner::Verdict::kInProgress}
          : planner::find_drift(manifest, state, observed, providers::builtin_kinds());

  if (options.format == "json") {
    print_json(planner::drift_json(drift, state, control.installation().name));
  } else {
    print(planner::drift_text(drift, state, control.installation().name, stdout_style()));
  }
  if (drift.verdict == planner::Verdict::kDrifted) return 2;
  return drift.verdict == planner::Verdict::kClean ? 0 : 1;
}

}  // namespace

void add_drift(Command& root) {
  const auto options = std::make_shared<DriftOptions>();
  root.subcommand("drift", "Show what differs from what was applied")
      .option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"text", "json"}, "The form of the output")
      .action([options] { return report_drift(*options); });
}

}  // namespace space::cli
