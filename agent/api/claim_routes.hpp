#pragma once

#include <string>
#include <vector>

#include "agent/api/backend.hpp"
#include "agent/node/node.hpp"
#include "support/http/server.hpp"

namespace space::agent {

// wire::ClaimsClient is their client. While they live, claims end at their time to live.
std::vector<http::Route> claim_routes(const std::string& node_id, Node& node, Backend& backend);

}  // namespace space::agent
