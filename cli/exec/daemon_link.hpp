#pragma once

#include <string>

#include "agent/wire/exec.hpp"
#include "server/client/client.hpp"

namespace space::cli {

// How long one call bears with an agent or a guest that does not answer.
constexpr Duration kPatience = 2min;
// The same for tidying up, when the user already wants the prompt back.
constexpr Duration kPartingPatience = 15s;

// The id of the sandbox with that address or id, on a server. Throws "not_found".
std::string id_on(const server::Client& client, const std::string& address_or_id);

// Calls the daemon of the sandbox with that address or id, from any thread, through SPACE_SERVER if that is set. While
// the agent or the server is away a call is repeated until its deadline, and an embedded agent that was killed is
// started again. A shutdown ends it. The time that a suspended sandbox takes to wake is not counted.
wire::CallDaemon link_to_daemon(const std::string& address_or_id);

// The end of its console, as the guest wrote it.
std::string console_of(const std::string& address_or_id);

}  // namespace space::cli
