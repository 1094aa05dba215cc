#pragma once

#include "planner/manifest/manifest.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

struct Evaluation;

// Adds the checks of every module, and their places, to a manifest that has its resources.
void read_checks(Evaluation& all, Manifest& manifest);

const providers::Record& check_keys();

}  // namespace space::planner
