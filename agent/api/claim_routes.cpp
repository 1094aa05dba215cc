#include "agent/api/claim_routes.hpp"

namespace space::agent {

void add_claim_routes(std::vector<http::Route>&, Node&, Backend&) {}

}  // namespace space::agent
