#pragma once

#include "providers/sdk/provider.hpp"

namespace space::providers {

// Every kind that ships.
const Registry& builtin_kinds();

}  // namespace space::providers
