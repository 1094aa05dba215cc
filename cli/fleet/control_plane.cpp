#include "cli/fleet/control_plane.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/fleet/collect_audit.hpp"
#include "cli/installation/delivery.hpp"
#include "cli/installation/operator.hpp"
#include "cli/installation/sources.hpp"
#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"

namespace space::cli {

ControlPlane::ControlPlane(Installation installation)
    : planner::ControlPlane(installation.name, installation.database_url, installation.nodes),
      installation_(std::move(installation)) {
  mend_delivery(*this);
}

planner::Observed ControlPlane::refresh_aloud(const planner::FleetState& state) const {
  planner::Observed observed = planner::refresh(state, nodes(), providers::builtin_kinds());
  for (const std::string& warning : planner::warnings_of_silence(observed)) tell(warning);
  return observed;
}

std::unique_ptr<planner::Delivery> ControlPlane::delivery(planner::Audience& /*audience*/) {
  return std::make_unique<Delivery>(*this);
}

std::optional<planner::OperatorFile> ControlPlane::own_operator_file() const { return local_operator_file(); }

std::optional<std::vector<Sourced>> ControlPlane::own_operator_sources(const planner::OperatorFile& file,
                                                                       std::vector<std::string>& news) const {
  if (file.path != operator_path()) return std::nullopt;
  if (fs::exists(file.path)) return read_operator_sources(file);
  news.push_back(
      fmt::format("warning: the operator's file {} is gone, and what it said stays in force. To lift all "
                  "of it, write \"version: 1\" there.",
                  file.path));
  return std::nullopt;
}

void ControlPlane::collect_audit() { cli::collect_audit(*this); }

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
