#pragma once

#include <vector>

#include "agent/node/node.hpp"
#include "agent/suspension/suspensions.hpp"
#include "support/http/server.hpp"

namespace space::agent {

void add_suspension_routes(std::vector<http::Route>& routes, Node& node, Suspensions& suspensions);

}  // namespace space::agent
