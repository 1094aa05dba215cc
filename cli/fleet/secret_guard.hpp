#pragma once

#include <map>
#include <string>
#include <vector>

#include "planner/history/fleet_facts.hpp"
#include "planner/manifest/plain_variables.hpp"
#include "planner/state/record.hpp"

namespace space::cli {

// A pipeline feeds a secret to a variable by its name, so a manifest that drops `sensitive: true` would publish it.
class SecretGuard {
 public:
  // As read_manifest(), but it holds the warnings back, since one may quote a value.
  planner::Manifest read(const std::string& path, const planner::LoadOptions& options);
  // Throws "was_sensitive" if state records as sensitive a variable that is now plain. Otherwise it tells the warnings.
  // Call it once, before anything of the manifest is shown or saved.
  void admit(const planner::FleetState& state) const;

 private:
  planner::PlainVariables plain_;
  std::vector<Diagnostic> warnings_;
};

// By the variable's name, as LoadOptions takes them.
using Fingerprints = std::map<std::string, std::string>;
Fingerprints applied_secrets(const planner::FleetState& state, const planner::FleetFacts& facts);

}  // namespace space::cli
