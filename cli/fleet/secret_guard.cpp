#include "cli/fleet/secret_guard.hpp"

#include <fmt/core.h>

#include <utility>

#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"
#include "support/base/error.hpp"

namespace space::cli {

planner::Manifest SecretGuard::read(const std::string& path, const planner::LoadOptions& options) {
  planner::Validation validation = planner::validate_manifest(path, providers::builtin_kinds(), options, plain_);
  validation.throw_if_invalid();
  warnings_ = std::move(validation.diagnostics);
  return std::move(validation.manifest);
}

void SecretGuard::admit(const planner::FleetState& state) {
  admit_by(plain_.empty() ? planner::Fingerprints() : planner::fingerprints_in(state));
}

void SecretGuard::admit_by(const planner::Fingerprints& recorded) {
  for (const auto& [name, fingerprint] : recorded) {
    if (!plain_.contains(name)) continue;
    throw Error(
        "was_sensitive", fmt::format("the variable {} is declared as plain, but state records it as sensitive", name),
        "restore `sensitive: true`, or give the plain variable a new name, so that the secret is not fed to it");
  }
  for (const Diagnostic& warning : warnings_) tell(warning.render());
  annotate(std::exchange(warnings_, {}));
}

}  // namespace space::cli
