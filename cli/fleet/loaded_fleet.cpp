#include "cli/fleet/loaded_fleet.hpp"

#include <functional>

#include "cli/fleet/control_plane.hpp"
#include "planner/graph/cycle.hpp"

namespace space::cli {
namespace {

planner::Manifest manifest_for(const PlanRequest& request, planner::OutsideSources& sources, SecretGuard& guard) {
  if (request.destroy) {
    if (!request.options.replace.empty() || !request.options.restore.empty()) {
      throw Error("usage", "--destroy goes with neither --replace nor --restore");
    }
    return emptied_manifest(request.path);
  }
  planner::LoadOptions options = request.variables;
  options.sources = &sources;
  planner::Manifest manifest = guard.read(request.path, options);
  planner::checked_edges(manifest.resources);
  return manifest;
}

}  // namespace

LoadedFleet::LoadedFleet(const PlanRequest& request)
    : checkout(request.path), sources(request.path), manifest(manifest_for(request, sources, guard)) {}

planner::Wish LoadedFleet::wish(const PlanRequest& request) {
  return {.manifest = &manifest,
          .options = request.options,
          .destroy = request.destroy,
          .refresh = !request.no_refresh,
          .secrets_assumed = request.variables.fingerprints.has_value(),
          .origin = [this] { return checkout.origin_of(manifest); },
          .contains = std::bind_front(&planner::Checkout::contains, &checkout),
          .admit = [this](const planner::Snapshot& snapshot) { guard.admit(snapshot.state); }};
}

server::RemoteFleet::Admit LoadedFleet::admit() { return std::bind_front(&SecretGuard::admit_by, &guard); }

}  // namespace space::cli
