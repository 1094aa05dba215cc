#pragma once

#include <vector>

#include "agent/access/access.hpp"
#include "support/http/server.hpp"

namespace space::agent {

// The routes for credentials' values, the operator's terms and the node's authority. None gives a secret back.
std::vector<http::Route> access_routes(Access& access);

}  // namespace space::agent
