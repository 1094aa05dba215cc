#include <memory>

#include "cli/command.hpp"
#include "cli/fleet/control_plane.hpp"
#include "cli/fleet/head_start.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "cli/fleet/variable_options.hpp"
#include "cli/terminal.hpp"
#include "planner/report/drift_report.hpp"
#include "providers/registry.hpp"

namespace space::cli {
namespace {

struct DriftOptions {
  std::string path = ".";
  std::string format = "text";
  planner::LoadOptions load;
  bool without_secrets = false;
};

std::string rendered(const planner::DriftReport& report, const std::string& format) {
  if (format == "json") return planner::drift_json(report).dump_indented() + '\n';
  if (format == "markdown") return planner::drift_markdown(report);
  if (format == "html") return planner::drift_html(report);
  return planner::drift_text(report, stdout_style());
}

int report_drift(const DriftOptions& options) {
  planner::LoadOptions load = options.load;
  if (options.without_secrets) {
    ControlPlane control(Need::kObserve);
    const Snapshot applied = take_snapshot(control, planner::load_fleet_name(options.path), false);
    load.fingerprints = applied_secrets(applied.state, applied.precedent.facts);
  }
  SecretGuard guard;
  const planner::Manifest manifest = guard.read(options.path, load);
  ControlPlane control(Need::kObserve);
  const planner::FleetState state = control.database().read(manifest.fleet);
  guard.admit(state);
  const planner::Observed observed = planner::refresh(state, control.nodes());
  // An apply that began after the snapshot would make the node's report look like drift.
  const planner::Drift drift = control.database().changed_since(state)
                                   ? planner::Drift{.verdict = planner::Verdict::kInProgress}
                                   : planner::find_drift(manifest, state, observed, providers::builtin_kinds());

  print(rendered({&drift, &manifest, &state, control.installation().name}, options.format));
  if (drift.verdict == planner::Verdict::kDrifted) return 2;
  return drift.verdict == planner::Verdict::kClean ? 0 : 1;
}

}  // namespace

void add_drift(Command& root) {
  const auto options = std::make_shared<DriftOptions>();
  Command command = root.subcommand("drift", "Show what differs from what was applied");
  declare_variable_options(command, options->load);
  declare_without_secrets(command, options->without_secrets);
  command.option("PATH", options->path, "The fleet's folder or file")
      .choice("--format", options->format, {"text", "json", "markdown", "html"}, "The form of the output")
      .action([options] { return report_drift(*options); });
}

}  // namespace space::cli
