#include "server/runtime/claim_pools.hpp"

#include <map>

#include "agent/wire/claims.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

using Levels = std::map<std::string, wire::PoolLevel>;

constexpr const char* kSelectPools = R"(
  SELECT id, fleet, address, node, attributes,
         (SELECT count(*) FROM space.claims WHERE pool_id = pool.id AND expires_at > now())
  FROM space.resources AS pool
  WHERE id LIKE 'pool-%' AND $1 IN ('', fleet) AND existed AND status NOT IN ('deleting', 'superseded')
  ORDER BY fleet COLLATE "C", address COLLATE "C")";

Levels levels_on(Nodes& nodes, const std::string& node) {
  try {
    return wire::ClaimsClient(nodes.sender(node)).levels();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Json Pool::to_json() const {
  return Json::object({{"id", id},
                       {"fleet", fleet},
                       {"pool", address},
                       {"node", node},
                       {"template", template_address},
                       {"warm", Json::object({{"min", warm.least}, {"max", warm.most}})},
                       {"max", max},
                       {"claimed", claimed},
                       {"ready", level ? Json(level->ready) : Json()},
                       {"target", level ? Json(level->target) : Json()}});
}

std::vector<Pool> list_pools(Databases& databases, Nodes& nodes, const Caller& caller, const std::string& fleet) {
  std::vector<Pool> pools;
  std::map<std::string, Levels> by_node;
  for (const planner::Row& row : databases.run(kSelectPools, {fleet})) {
    if (!caller.sees_pool(row[1], row[2])) continue;
    const Json attributes = Json::parse(row[4]);
    Pool pool{.id = row[0],
              .fleet = row[1],
              .address = row[2],
              .node = row[3],
              .template_address = attributes["template"].as_string(),
              .warm = providers::warm_of(attributes),
              .max = attributes["max"].as_integer(),
              .claimed = parse_integer(row[5]).value()};
    if (!by_node.contains(pool.node)) by_node.emplace(pool.node, levels_on(nodes, pool.node));
    const Levels& levels = by_node.at(pool.node);
    if (levels.contains(pool.id)) pool.level = levels.at(pool.id);
    pools.push_back(std::move(pool));
  }
  return pools;
}

}  // namespace space::server
