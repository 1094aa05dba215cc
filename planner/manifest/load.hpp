#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/manifest/manifest.hpp"
#include "providers/sdk/provider.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

class OutsideSources;

struct LoadOptions {
  OutsideSources* sources = nullptr;        // locked_sources(), unless `space init` brings its own
  std::vector<std::string> variables;       // NAME=VALUE. These win over the files, and those over SPACE_VAR_NAME.
  std::vector<std::string> variable_files;  // a later one wins
  bool variables_may_be_unset = false;      // then what depends on one is not checked, and the manifest is partial
  // If set, the fleet's sensitive variables are not read, and these stand for Manifest::given_secrets. One that is not
  // among them has its default, or else a fingerprint that no value has. Such a manifest cannot be applied.
  std::optional<std::map<std::string, std::string>> fingerprints;
};

struct Validation {
  Manifest manifest;                    // with no resources if there are errors
  std::vector<Diagnostic> diagnostics;  // errors and warnings, by file and place
  bool has_more_errors = false;         // past Diagnostics::kMostErrors
  std::vector<std::string> unset_variables;

  size_t errors() const;
  // As load_manifest() does.
  void throw_if_invalid() const;
};

// Reads a fleet, and returns its mistakes instead of throwing them.
Validation validate_manifest(const std::filesystem::path& path, const providers::Registry& kinds,
                             const LoadOptions& options = {});

// Reads a fleet from a folder or one file. Every mistake in it is reported at once: this throws "invalid_manifest",
// whose cause is all the diagnostics, rendered and ready to print as they are.
Manifest load_manifest(const std::filesystem::path& path, const providers::Registry& kinds,
                       const LoadOptions& options = {});

// The fleet's name alone, which works while the rest of the manifest is wrong.
std::string load_fleet_name(const std::filesystem::path& path);

// Those of these variables that the options or the environment give, as text, with no manifest. Throws as above.
providers::SensitiveValues given_values(const std::vector<std::string>& names, const LoadOptions& options);

}  // namespace space::planner
