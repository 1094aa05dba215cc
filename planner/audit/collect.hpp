#pragma once

#include <string>
#include <vector>

#include "agent/wire/client.hpp"
#include "planner/state/session.hpp"

namespace space::planner {

// Moves the entries of a node's journals into the database. Each arrives once, wherever this is killed and however
// many run it at a time. Returns a warning for each journal that had a fault. Throws "unreachable" or "old_agent".
std::vector<std::string> collect_journals(Session& session, const wire::Endpoint& node);

}  // namespace space::planner
