#pragma once

#include <vector>

#include "agent/api/backend.hpp"
#include "agent/node/node.hpp"
#include "support/http/server.hpp"

namespace space::agent {

void add_claim_routes(std::vector<http::Route>& routes, Node& node, Backend& backend);

}  // namespace space::agent
