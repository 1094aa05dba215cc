#pragma once

#include "providers/sdk/schema.hpp"

// How a manifest spells lists of rules. Each gives the canonical form of rules.hpp.
namespace space::providers {

Type allow_rules();
Type deny_rules();

}  // namespace space::providers
