#pragma once

#include <functional>
#include <set>
#include <string>

#include "planner/manifest/load.hpp"

namespace space::planner {

// The variables whose values a plan would show, named as a marker would name them.
using PlainVariables = std::set<std::string, std::less<>>;

// As in load.hpp. It fills `plain` if there are no errors.
Validation validate_manifest(const std::filesystem::path& path, const providers::Registry& kinds,
                             const LoadOptions& options, PlainVariables& plain);

}  // namespace space::planner
