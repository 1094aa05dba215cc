#include "planner/run/fingerprints.hpp"

namespace space::planner {
namespace {

template <typename Resources>
Fingerprints collect(const Resources& resources, const std::map<std::string, Output>& outputs) {
  Fingerprints fingerprints;
  for (const auto& resource : resources) providers::collect_fingerprints(resource.attributes, fingerprints);
  for (const auto& [name, output] : outputs) providers::collect_fingerprints(output.value, fingerprints);
  return fingerprints;
}

}  // namespace

Fingerprints fingerprints_in(const FleetState& state) { return collect(state.records, state.outputs); }

Fingerprints fingerprints_in(const Manifest& manifest) { return collect(manifest.resources, manifest.outputs); }

// A fleet that an earlier release applied has only what its resources hold.
Fingerprints applied_secrets(const FleetState& state, const FleetFacts& facts) {
  return facts.given_secrets ? *facts.given_secrets : fingerprints_in(state);
}

}  // namespace space::planner
