#pragma once

#include <stop_token>

#include "server/runtime/databases.hpp"
#include "server/runtime/nodes.hpp"

namespace space::server {

// Brings the rows of claims up to what their nodes say, drops those of claims that have ended or were never made, and
// ends each claim of this database's pools that no row names. Any number of servers may do it at once. A node that is
// silent is passed over.
void tidy_claims(Databases& databases, Nodes& nodes, const std::stop_token& stop);

}  // namespace space::server
