#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "providers/sdk/provider.hpp"

namespace space::planner {

struct Manifest {
  std::string fleet;
  std::vector<providers::Resource> resources;  // sorted by address
  std::vector<std::string> warnings;           // rendered, such as for a file that was passed over
};

// Reads a fleet from a folder or one file. Every mistake in it is reported at once: this throws "invalid_manifest",
// whose cause is all the diagnostics, rendered and ready to print as they are.
Manifest load_manifest(const std::filesystem::path& path, const providers::Registry& kinds);

// The fleet's name alone, which works while the rest of the manifest is wrong.
std::string load_fleet_name(const std::filesystem::path& path);

}  // namespace space::planner
