#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/base/json.hpp"
#include "support/policy/policy.hpp"

// A list of rules has one canonical form, whatever its order, repeats and spelling. It is sorted by host, and an item
// is "host" for ports 80 and 443, "host:port" for each other port, or an object with "ports" and those other fields of
// a policy::Rule that are set.
namespace space::providers {

// "host" or "host:port". Throws "bad_host" or "bad_port".
policy::Rule parse_short_rule(std::string_view text);

// The rules of a canonical list, sorted by host. Those that differ in their ports alone are one.
std::vector<policy::Rule> rules_of(const Json& items);
Json canonical_list(const std::vector<policy::Rule>& rules);

// A rule's key in Resource::places. `list` is "allow" or "deny".
std::string place_key(std::string_view list, const policy::Rule& rule);

}  // namespace space::providers
