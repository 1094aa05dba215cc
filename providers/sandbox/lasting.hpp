#pragma once

#include <vector>

#include "agent/wire/goals.hpp"
#include "providers/sdk/schema.hpp"

// The keys that say how a sandbox outlasts mistakes, crashes and idleness. A pool has them for its claimed sandboxes.
namespace space::providers {

// All change in place. A value that equals its default is no attribute, so writing it out changes nothing.
std::vector<Field> lasting_fields();

wire::Lasting lasting_of(const Json& attributes, const IdOf& id_of);

}  // namespace space::providers
