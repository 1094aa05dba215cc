#pragma once

#include <filesystem>

namespace space::planner {

// The command names PATH, but a pull request may have made it, or a folder on the way to it, a link. Throws "bad_path"
// unless each such link that lies in a git repository leads to something in that repository. Call it before any look at
// what PATH holds.
void check_fleet_path(const std::filesystem::path& path);

}  // namespace space::planner
