#pragma once

#include "agent/wire/goals.hpp"
#include "providers/sdk/schema.hpp"

// The three sizes that a template sets, and a sandbox or a pool may override.
namespace space::providers {

Type cpu_count();
Type memory_size();
Type disk_size();

// Takes the sizes that are not set from the template at `address`, and refuses a smaller disk than it has.
void inherit_sizes(Json& attributes, const Address& address, const Value& body, Reading& reading);

wire::Sizes sizes_of(const Json& attributes);

}  // namespace space::providers
