#pragma once

#include "agent/wire/recipe.hpp"
#include "providers/sdk/schema.hpp"

namespace space::providers {

// A template's `from`. Its canonical form has one of the keys builtin, archive, debian, image, image_layout, snapshot
// and template. Beside the last stands template_hash.
Type origin();

wire::Source source_of(const Json& origin, const IdOf& id_of);
// All but the name of the template that it is built on, so that a rename builds nothing.
Json hashed_part_of(Json origin);

}  // namespace space::providers
