#pragma once

#include <string>

#include "agent/wire/exec.hpp"

namespace space::cli {

// How long one call bears with an agent or a guest that does not answer.
constexpr Duration kPatience = 2min;
// The same for tidying up, when the user already wants the prompt back.
constexpr Duration kPartingPatience = 15s;

// Calls the daemon of the sandbox with that address or id, from any thread. While the agent is away a call is repeated
// until its deadline, and an embedded agent that was killed is started again. A shutdown ends it.
wire::CallDaemon link_to_daemon(const std::string& address_or_id);

}  // namespace space::cli
