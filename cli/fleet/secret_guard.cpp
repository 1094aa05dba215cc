#include "cli/fleet/secret_guard.hpp"

#include <fmt/core.h>

#include <utility>

#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"
#include "providers/sdk/sensitive.hpp"
#include "support/base/error.hpp"

namespace space::cli {
namespace {

Fingerprints recorded_fingerprints(const planner::FleetState& state) {
  Fingerprints fingerprints;
  for (const planner::Record& record : state.records) providers::collect_fingerprints(record.attributes, fingerprints);
  for (const auto& [name, output] : state.outputs) providers::collect_fingerprints(output.value, fingerprints);
  return fingerprints;
}

}  // namespace

planner::Manifest SecretGuard::read(const std::string& path, const planner::LoadOptions& options) {
  planner::Validation validation = planner::validate_manifest(path, providers::builtin_kinds(), options, plain_);
  validation.throw_if_invalid();
  warnings_ = std::move(validation.diagnostics);
  return std::move(validation.manifest);
}

void SecretGuard::admit(const planner::FleetState& state) const {
  for (const auto& [name, fingerprint] : plain_.empty() ? Fingerprints() : recorded_fingerprints(state)) {
    if (!plain_.contains(name)) continue;
    throw Error(
        "was_sensitive", fmt::format("the variable {} is declared as plain, but state records it as sensitive", name),
        "restore `sensitive: true`, or give the plain variable a new name, so that the secret is not fed to it");
  }
  for (const Diagnostic& warning : warnings_) tell(warning.render());
  annotate(warnings_);
}

// A fleet that an earlier release applied has only what its resources hold.
Fingerprints applied_secrets(const planner::FleetState& state, const planner::FleetFacts& facts) {
  return facts.given_secrets ? *facts.given_secrets : recorded_fingerprints(state);
}

}  // namespace space::cli
