#pragma once

#include <vector>

#include "providers/sdk/schema.hpp"

namespace space::providers {

// The keys that every kind has beside its `own`: count, for_each, depends_on and lifecycle.
std::vector<Field> common_fields(const std::vector<Field>& own);

// An address as it is written, relative to its module, or a resource from an expression. The reader resolves it.
Type written_address();

}  // namespace space::providers
