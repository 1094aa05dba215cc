#include "cli/fleet/control_plane.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/installation/delivery.hpp"
#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"
#include "support/base/error.hpp"

namespace space::cli {

ControlPlane::ControlPlane(Need need)
    : installation_(open_installation(need)),
      database_(installation_.database_url),
      agent_(installation_.node ? std::make_unique<wire::AgentClient>(*installation_.node) : nullptr) {
  mend_delivery(installation_, database_);
}

const wire::Endpoint& ControlPlane::endpoint_of(const std::string& node) const {
  if (node == installation_.node_name && installation_.node) return *installation_.node;
  throw Error("unreachable", fmt::format("the agent of node {} is not running", node), "`space apply` starts it");
}

planner::Observed ControlPlane::refresh_aloud(const planner::FleetState& state) const {
  planner::Observed observed = planner::refresh(state, nodes());
  for (const auto& [node, reason] : observed.silent) {
    tell(planner::one_line(fmt::format("warning: node {} did not answer ({})", node, reason)));
  }
  return observed;
}

planner::PlanContext ControlPlane::context_of(const planner::Plan& plan, const planner::Observed& observed) const {
  return {.installation = installation_.name,
          .warnings = planner::plan_warnings(plan, observed, accelerators(observed))};
}

std::string ControlPlane::accelerator(const planner::Observed& observed) const {
  const auto report = observed.reports.find(installation_.node_name);
  if (report != observed.reports.end()) return report->second.node.accelerator;
  try {
    if (agent_ && !observed.silent.contains(installation_.node_name)) return agent_->info().accelerator;
  } catch (const Error&) {
    // Ignored: a plan with no refresh must work without the node.
  }
  return installation_.likely_emulated ? "tcg" : "";
}

void require_every_node(const planner::Observed& observed) {
  if (observed.silent.empty()) return;
  const auto& [node, reason] = *observed.silent.begin();
  throw Error("unreachable", fmt::format("node {} did not answer: {}", node, reason),
              "nothing was changed; see `space local status`");
}

planner::Manifest read_manifest(const std::string& path, const planner::LoadOptions& options) {
  planner::Validation validation = planner::validate_manifest(path, providers::builtin_kinds(), options);
  validation.throw_if_invalid();
  for (const std::string& warning : validation.manifest.warnings) tell(warning);
  annotate(validation.diagnostics);
  return std::move(validation.manifest);
}

planner::Manifest emptied_manifest(const std::string& path) { return {.fleet = planner::load_fleet_name(path)}; }

planner::Style stdout_style() { return {.colour = wants_colour(STDOUT_FILENO)}; }

void print_json(const Json& json) { print(json.dump_indented() + '\n'); }

}  // namespace space::cli
