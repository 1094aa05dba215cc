#pragma once

#include "agent/wire/goals.hpp"
#include "providers/sdk/schema.hpp"

// The three sizes that a template sets, and a sandbox or a pool may override.
namespace space::providers {

Type cpu_count();
Type memory_size();
Type disk_size();

wire::Sizes sizes_of(const Json& attributes);

}  // namespace space::providers
