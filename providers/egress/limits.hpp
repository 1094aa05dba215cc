#pragma once

#include "providers/sdk/schema.hpp"
#include "support/policy/policy.hpp"

// A policy's `limits`. Its canonical form has those that are set, as in
// {"bandwidth": "10MiB/s", "connections": 100, "rate": "60/min"}.
namespace space::providers {

Type egress_limits();

policy::Limits limits_in(const Json& canonical);
Json canonical_limits(const policy::Limits& limits);

}  // namespace space::providers
