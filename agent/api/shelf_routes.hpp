#pragma once

#include <vector>

#include "agent/node/node.hpp"
#include "agent/shelf/shelves.hpp"
#include "agent/shelf/unlocker.hpp"
#include "support/http/server.hpp"

namespace space::agent {

void add_shelf_routes(std::vector<http::Route>& routes, Node& node, Shelves& shelves);
void add_credential_key_routes(std::vector<http::Route>& routes, ShelfServices& services, Unlocker& unlocker);

}  // namespace space::agent
