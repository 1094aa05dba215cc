#include "server/runtime/claim_inventory.hpp"

#include <algorithm>
#include <map>

#include "planner/state/database.hpp"
#include "support/base/error.hpp"

namespace space::server {
namespace {

planner::Observed observe(Nodes& nodes, const planner::FleetState& state) {
  std::map<std::string, wire::AgentClient> agents;
  planner::Nodes answering;
  for (const std::string& name : nodes.names()) {
    try {
      answering[name] = &agents.try_emplace(name, nodes.endpoint(name)).first->second;
    } catch (const Error& error) {
      if (error.code() != "unreachable") throw;
    }
  }
  return planner::refresh(state, answering);
}

}  // namespace

std::vector<planner::ListedSandbox> list_fleet(Databases& databases, Nodes& nodes, const Caller& caller,
                                               const std::string& fleet, bool with_pool_members) {
  if (caller.pools.empty() || !caller.sees_pool(fleet, caller.pools.front())) caller.require_fleet(fleet);
  planner::Database database(databases.url());
  const planner::FleetState state = database.read(fleet);
  std::vector<planner::ListedSandbox> all = planner::list_sandboxes(state, observe(nodes, state), with_pool_members);
  const auto way_to = [&](const std::string& node) { return nodes.sender(node); };
  for (auto& claim : planner::list_claims(planner::claims_of(database.session(), fleet), way_to)) {
    all.push_back(std::move(claim));
  }
  std::erase_if(all, [&](const planner::ListedSandbox& one) { return !caller.sees_pool(fleet, one.address); });
  return all;
}

}  // namespace space::server
