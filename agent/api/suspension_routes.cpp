#include "agent/api/suspension_routes.hpp"

namespace space::agent {

void add_suspension_routes(std::vector<http::Route>&, Node&, Suspensions&) {}

}  // namespace space::agent
