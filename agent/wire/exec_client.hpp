#pragma once

#include <string>

#include "agent/wire/exec.hpp"
#include "support/base/error.hpp"
#include "support/http/link.hpp"

// The ways to a guest's daemon from outside its node.
namespace space::wire {

// Where an agent relays a sandbox's calls.
std::string relay_path(const std::string& sandbox_id);

// Posts each call once, to its operation's name below `path`. Throws "unreachable" when nothing answers, and "waking"
// while a suspended sandbox comes back.
CallDaemon call_over_http(http::Send send, std::string path);

// Waits for a sandbox that is waking. The call's time starts once it is awake.
CallDaemon awaiting_wake(CallDaemon call);

// Whether a call that failed so is worth making again at once, as while an agent restarts.
bool may_pass(const Error& error);

}  // namespace space::wire
