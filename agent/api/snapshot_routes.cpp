#include "agent/api/snapshot_routes.hpp"

namespace space::agent {

void add_snapshot_routes(std::vector<http::Route>&, Node&, Snapshots&) {}

}  // namespace space::agent
