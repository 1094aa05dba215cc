#include "agent/api/shelf_routes.hpp"

namespace space::agent {

void add_shelf_routes(std::vector<http::Route>&, Node&, Shelves&) {}

}  // namespace space::agent
