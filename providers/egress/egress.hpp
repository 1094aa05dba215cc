#pragma once

#include <memory>
#include <string>
#include <vector>

#include "providers/sdk/schema.hpp"
#include "support/policy/policy.hpp"

namespace space::providers {

std::unique_ptr<Provider> egress_provider();

policy::Policy policy_of(const Address& address, const Json& attributes);

// For the kinds that use policies: the names of one or several, whose rules must agree with each other.
Type policy_names();
// The ids of the policies in such an attribute.
std::vector<std::string> policy_ids(const Json& addresses, const IdOf& id_of);

}  // namespace space::providers
