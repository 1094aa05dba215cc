#pragma once

#include <map>
#include <string>

#include "planner/history/fleet_facts.hpp"
#include "planner/manifest/manifest.hpp"

// Which sensitive variables a fleet has, by their fingerprints.
namespace space::planner {

// By the variable's name, as LoadOptions takes them.
using Fingerprints = std::map<std::string, std::string>;

// Those in its resources and outputs.
Fingerprints fingerprints_in(const FleetState& state);
Fingerprints fingerprints_in(const Manifest& manifest);
// Those that the last apply was given.
Fingerprints applied_secrets(const FleetState& state, const FleetFacts& facts);

}  // namespace space::planner
