#include "cli/fleet/find_sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/fleet/control_plane.hpp"
#include "planner/report/inventory.hpp"
#include "providers/registry.hpp"
#include "support/base/error.hpp"

namespace space::cli {
namespace {

struct Place {
  std::string id;
  std::string address;
  std::string node;
};

Place place_of(const planner::Record& record) {
  const std::string address = record.address.text();
  if (!planner::is_sandbox(record)) {
    throw Error("not_found", fmt::format("{} is not a sandbox", address), "`space ls --all` lists what is");
  }
  return {.id = record.id, .address = address, .node = record.node};
}

// A pool's members have no rows, so only their node knows them.
std::optional<Place> find_by_id(ControlPlane& control, const std::string& id) {
  if (const auto record = control.database().find(id)) return place_of(*record);
  if (const auto claim = planner::find_claim(control.database().session(), id)) return Place{id, id, claim->node};
  for (const std::string& fleet : control.database().fleets()) {
    const planner::FleetState state = control.database().read(fleet);
    const auto sandboxes =
        planner::list_sandboxes(state, planner::refresh(state, control.nodes(), providers::builtin_kinds()), true);
    const auto member = std::ranges::find(sandboxes, id, &planner::ListedSandbox::id);
    if (member != sandboxes.end()) return Place{id, member->address, member->node};
  }
  return std::nullopt;
}

std::string fleet_for_suggestion(const std::string& id) {
  try {
    return planner::load_fleet_name(".");
  } catch (const Error&) {
    throw Error("not_found", fmt::format("there is no sandbox with the id {}", id),
                "`space ls --all` in a fleet's folder lists its sandboxes");
  }
}

// The folder is read first, so that a wrong one starts no stack.
std::string fleet_for(const std::string& address_or_id) {
  return could_be_id(address_or_id) ? "" : planner::load_fleet_name(".");
}

Place find_place(ControlPlane& control, std::string fleet, const std::string& address_or_id) {
  if (fleet.empty()) {
    if (auto place = find_by_id(control, address_or_id)) return std::move(*place);
    fleet = fleet_for_suggestion(address_or_id);
  }
  const planner::FleetState state = control.database().read(fleet);
  return place_of(planner::record_named(state, address_or_id));
}

}  // namespace

// An address starts with a kind and a dot, and no kind has a dash in it.
bool could_be_id(std::string_view text) {
  return text.find('-') < text.find('.') &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string_view::npos;
}

FoundSandbox find_sandbox(const std::string& address_or_id) {
  const std::string fleet = fleet_for(address_or_id);
  ControlPlane control(Need::kObserve);
  const Place place = find_place(control, fleet, address_or_id);
  try {
    return {.id = place.id, .address = place.address, .node = control.endpoint_of(place.node)};
  } catch (Error& error) {
    if (control.roster().is_cluster()) error.add_context(fmt::format("{} is on node {}", place.address, place.node));
    throw;
  }
}

std::string find_sandbox_id(const std::string& address_or_id) {
  const std::string fleet = fleet_for(address_or_id);
  ControlPlane control(Need::kObserve);
  return find_place(control, fleet, address_or_id).id;
}

}  // namespace space::cli
