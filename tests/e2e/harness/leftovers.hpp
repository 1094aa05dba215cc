#pragma once

#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"

namespace space::test {

// The agents, gateways, VMMs and databases that work in a test's own scratch folder.
std::vector<ProcessIdentity> services_in(const fs::path& folder);
// Innermost first.
std::vector<fs::path> mounts_in(const fs::path& folder);
// Kills those services and detaches those mounts, which frees their loop devices.
void clear_leftovers(const fs::path& folder);

}  // namespace space::test
