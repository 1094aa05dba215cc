#pragma once

#include <vector>

#include "agent/node/node.hpp"
#include "agent/snapshot/snapshots.hpp"
#include "support/http/server.hpp"

namespace space::agent {

void add_snapshot_routes(std::vector<http::Route>& routes, Node& node, Snapshots& snapshots);

}  // namespace space::agent
