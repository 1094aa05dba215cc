#pragma once

#include <string>
#include <vector>

#include "planner/run/messages.hpp"
#include "server/runtime/caller.hpp"
#include "server/runtime/fleet_plane.hpp"

// What the API tells of fleets. None of it writes.
namespace space::server {

// By name.
std::vector<planner::FleetSummary> fleets_seen_by(const Caller& caller, planner::Database& database);

// Throws "not_found" for a fleet that was never applied.
planner::FleetState applied_state(planner::Database& database, const std::string& fleet);
// Its resources with their edges, and its outputs, masked.
Json fleet_graph_json(const planner::FleetState& state);
// Reality against state.
Json fleet_drift_json(FleetPlane& plane, const planner::FleetState& state);

planner::Footing footing_of(planner::Database& database, const std::string& fleet);

}  // namespace space::server
