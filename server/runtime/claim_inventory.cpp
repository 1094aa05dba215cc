#include "server/runtime/claim_inventory.hpp"

#include <algorithm>

#include "planner/state/database.hpp"
#include "providers/registry.hpp"
#include "server/runtime/fleet_plane.hpp"

namespace space::server {

std::vector<planner::ListedSandbox> list_fleet(Databases& databases, Nodes& nodes, const Caller& caller,
                                               const std::string& fleet, bool with_pool_members) {
  if (caller.pools.empty() || !caller.sees_pool(fleet, caller.pools.front())) caller.require_fleet(fleet);
  planner::Database database(databases.url());
  const planner::FleetState state = database.read(fleet);
  const planner::Roster roster(current_endpoints(nodes));
  std::vector<planner::ListedSandbox> all = planner::list_sandboxes(
      state, planner::refresh(state, roster.nodes(), providers::builtin_kinds()), with_pool_members);
  const auto way_to = [&](const std::string& node) { return roster.sender(node); };
  for (auto& claim : planner::list_claims(planner::claims_of(database.session(), fleet), way_to)) {
    all.push_back(std::move(claim));
  }
  std::erase_if(all, [&](const planner::ListedSandbox& one) { return !caller.sees_pool(fleet, one.address); });
  return all;
}

}  // namespace space::server
