#pragma once

#include <vector>

#include "planner/manifest/declarations.hpp"

namespace space::planner {

// Expands each declaration into its instances, evaluates their expressions, and has their schemas read them.
// The result is sorted by address, and means nothing if the files' diagnostics hold an error.
std::vector<providers::Resource> read_resources(const Declarations& declarations, FleetFiles& files);

}  // namespace space::planner
