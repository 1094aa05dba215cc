#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/policy/path.hpp"

// Sets of paths, each written as the text of a policy::PathPattern.
namespace space::planner {

// The paths that `pattern` matches, and `loose` does too as a `deny` would. Where only `loose` names a segment, its
// spelling stands for all that are alike.
std::optional<std::string> common_paths(std::string_view pattern, std::string_view loose);

// Whether `pattern` has a path that matches none of `allowed`, and none of `denied` loosely.
bool has_path_outside(std::string_view pattern, std::span<const policy::PathPattern* const> allowed,
                      std::span<const policy::PathPattern* const> denied);

}  // namespace space::planner
