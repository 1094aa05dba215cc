#pragma once

#include <string>

#include "agent/node/resource.hpp"
#include "agent/sandbox/facts.hpp"
#include "agent/sandbox/machine.hpp"

namespace space::agent {

// For the VM whose memory will be a template's snapshot. Starts the services, trusting the node's `root`, and waits for
// their probes. Throws "service_failed".
void prepare_services(Machine& machine, const wire::Services& services, wire::CommandDefaults defaults,
                      const std::string& root, const Attempt& attempt);

// For a sandbox whose VM runs. Gives the daemon the sandbox's variables, and after a boot from disk starts the
// services and waits for their probes. One that fails is a warning, since the sandbox may hold a user's data.
// Safe to repeat, and does nothing for a sandbox that has no services.
void run_services(Machine& machine, const SandboxFacts& facts, const wire::Environment& sandbox_env,
                  const Attempt& attempt);

}  // namespace space::agent
