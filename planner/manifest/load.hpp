#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "providers/sdk/provider.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

struct Manifest {
  std::string fleet;
  std::vector<providers::Resource> resources;  // sorted by address
  std::vector<std::string> warnings;           // rendered, such as for a file that was passed over
};

struct Validation {
  Manifest manifest;                    // with no resources if there are errors
  std::vector<Diagnostic> diagnostics;  // errors and warnings, by file and place
  bool has_more_errors = false;         // past Diagnostics::kMostErrors

  size_t errors() const;
  // As load_manifest() does.
  void throw_if_invalid() const;
};

// Reads a fleet, and returns its mistakes instead of throwing them.
Validation validate_manifest(const std::filesystem::path& path, const providers::Registry& kinds);

// Reads a fleet from a folder or one file. Every mistake in it is reported at once: this throws "invalid_manifest",
// whose cause is all the diagnostics, rendered and ready to print as they are.
Manifest load_manifest(const std::filesystem::path& path, const providers::Registry& kinds);

// The fleet's name alone, which works while the rest of the manifest is wrong.
std::string load_fleet_name(const std::filesystem::path& path);

}  // namespace space::planner
