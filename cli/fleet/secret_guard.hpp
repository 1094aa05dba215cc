#pragma once

#include <string>
#include <vector>

#include "planner/manifest/plain_variables.hpp"
#include "planner/run/fingerprints.hpp"

namespace space::cli {

// A pipeline feeds a secret to a variable by its name, so a manifest that drops `sensitive: true` would publish it.
class SecretGuard {
 public:
  // As read_manifest(), but it holds the warnings back, since one may quote a value.
  planner::Manifest read(const std::string& path, const planner::LoadOptions& options);
  // Throws "was_sensitive" if state records as sensitive a variable that is now plain. Otherwise it tells the warnings,
  // once. Call it before anything of the manifest is shown, saved or sent.
  void admit(const planner::FleetState& state);
  // The same, from the fingerprints in state.
  void admit_by(const planner::Fingerprints& recorded);

 private:
  planner::PlainVariables plain_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace space::cli
