#pragma once

#include <string>

#include "agent/node/record.hpp"
#include "agent/sandbox/machine.hpp"

namespace space::agent {

// Noted once a sandbox can take commands. From then on its disk may hold a user's data, and is never made again.
// The layers above it note their own facts under other keys.
struct SandboxFacts {
  std::string machine_id;
  // Copies, so that the sandbox does not need its template.
  wire::CommandDefaults defaults;
  wire::Services services;
  SPACE_FIELDS(machine_id, defaults, services)
};

inline bool is_made(const Record& sandbox) { return sandbox.facts.find("machine_id") != nullptr; }

// For a boot from its own disk.
inline Boot boot_of(const wire::SandboxSpec& spec, const SandboxFacts& facts) {
  return {
      .sizes = spec.machine.sizes, .hostname = spec.hostname, .machine_id = facts.machine_id, .holds_user_data = true};
}

}  // namespace space::agent
