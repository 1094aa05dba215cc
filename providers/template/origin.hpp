#pragma once

#include "agent/wire/recipe.hpp"
#include "providers/sdk/schema.hpp"

namespace space::providers {

// A template's `from`. Its canonical form has one of the keys builtin, archive, debian, image and image_layout.
Type origin();

wire::Source source_of(const Json& origin);

}  // namespace space::providers
