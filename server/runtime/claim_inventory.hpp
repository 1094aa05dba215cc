#pragma once

#include <string>
#include <vector>

#include "planner/report/inventory.hpp"
#include "server/runtime/caller.hpp"
#include "server/runtime/databases.hpp"
#include "server/runtime/nodes.hpp"

namespace space::server {

// What `space ls` shows of a fleet, less what the caller may not see. Throws "forbidden" if that is all of it.
std::vector<planner::ListedSandbox> list_fleet(Databases& databases, Nodes& nodes, const Caller& caller,
                                               const std::string& fleet, bool with_pool_members);

}  // namespace space::server
