#pragma once

#include <stop_token>
#include <string>

#include "agent/wire/exec.hpp"
#include "server/e2b/records.hpp"

// How a request that has no API key gets into a sandbox. It has the rights of the key that its access token was given
// to, for as long as that key lasts. Calls throw "unauthorized", or as caller_of() does.
namespace space::server::e2b {

// If `sandbox_id` is not empty, the token must be that sandbox's.
Grant grant_of_token(const Context& context, const std::string& access_token, const std::string& sandbox_id);
// A signed URL names no sandbox, so this tries each.
Grant grant_of_signature(const Context& context, const SignedUse& use, const std::string& signature);

// For a public port: the latest of its holders that still lasts.
Caller holder_of(const Context& context, const Record& record);

// Resumes one that is set to, and throws "not_running" for any other that is paused or dead.
wire::CallDaemon enter(const Context& context, const Caller& caller, const Record& record, const std::stop_token& stop);

}  // namespace space::server::e2b
