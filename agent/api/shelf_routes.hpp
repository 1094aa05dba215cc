#pragma once

#include <vector>

#include "agent/node/node.hpp"
#include "agent/shelf/shelves.hpp"
#include "support/http/server.hpp"

namespace space::agent {

void add_shelf_routes(std::vector<http::Route>& routes, Node& node, Shelves& shelves);

}  // namespace space::agent
