#pragma once

#include <vector>

#include "providers/sdk/schema.hpp"
#include "support/policy/policy.hpp"

// A list of rules has one canonical form, whatever its order, repeats and spelling. It is sorted by host, and an item
// is "host" for ports 80 and 443, "host:port" for each other port, or {"host", "ports", "upstream"}.
namespace space::providers {

Type allow_rules();
Type deny_rules();

// One rule for each host and upstream of a canonical list.
std::vector<policy::Rule> rules_of(const Json& items);

}  // namespace space::providers
