#pragma once

#include "providers/sdk/provider.hpp"

namespace space::planner {

// A JSON Schema (draft 7) for one file of a manifest, so that editors complete and check it. It cannot see what needs
// the other files or a parser of ours, such as a wrong name.
Json manifest_json_schema(const providers::Registry& kinds);

}  // namespace space::planner
