#pragma once

#include <vector>

#include "planner/fleet/port_rules.hpp"
#include "planner/fleet/reach.hpp"

namespace space::planner {

// Requests that pass under one set of rules and not under another.
struct Opening {
  Passage passage;
  RuleAt allowed_by;  // in the one
  RuleAt denied_by;   // in the other, unless they are merely unlisted there
};

// Whether `theirs` opens the connection, to the same server, and trusts the guest and the server at least as far.
bool has_route_of(const PortRules& theirs, const PortRules& ours);

// What passes under `ours` and not under `theirs`, which is null for no rules. It takes no account of addresses.
std::vector<Opening> requests_only_in(const PortRules& ours, const PortRules* theirs, Budget& budget);

// All that one rule says, with no look at any other.
Passage passage_of(const policy::Rule& rule, const policy::PathPattern& path);

}  // namespace space::planner
