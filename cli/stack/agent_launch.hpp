#pragma once

#include <map>
#include <string>

#include "cli/stack/home.hpp"
#include "support/base/codec.hpp"

namespace space::cli {

// All that the part which runs as root needs. It travels on stdin: sudo drops the environment, and a proxy's password
// must not show in a list of processes.
struct AgentLaunch {
  std::string home;
  std::map<std::string, std::string> environment;
  SPACE_FIELDS(home, environment)
};

// As root. Leaves a detached agent running, unless the home has one that is not outdated, and returns once it listens.
void launch_agent(AgentLaunch launch);

// Whether this user is root, or sudo would let them be without asking.
bool has_root_at_hand();
// Calls launch_agent(), through `sudo space local launch-agent` for an ordinary user.
void launch_agent_as_root(const AgentLaunch& launch);

}  // namespace space::cli
