#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agent/vm/guest.hpp"
#include "agent/wire/recipe.hpp"
#include "support/http/server.hpp"

namespace space::agent {

struct RunningGuest {
  std::shared_ptr<Guest> guest;
  wire::CommandDefaults defaults;  // the template's, with the sandbox's `env` laid over them
  // Called before a command starts, if set. Returns variables that lie beneath `defaults`.
  std::function<wire::Environment(const Deadline&)> prepare;
};

// Throws "not_found", or "not_running" with the sandbox's state.
using FindGuest = std::function<RunningGuest(const std::string& sandbox_id)>;

// These two are as Backend::use() and Backend::keep_awake().
using UseSandbox = std::function<void(const std::string& sandbox_id, const Deadline&)>;
using KeepAwake = std::function<std::shared_ptr<void>(const std::string& sandbox_id)>;

// The routes under /v1/sandboxes/{id}/ that relay commands, files and ports to a guest's daemon. Calls past
// `most_at_once` get "busy", which leaves the server's other workers to goals and claims.
std::vector<http::Route> guest_routes(const FindGuest& find, const UseSandbox& use, const KeepAwake& keep_awake,
                                      int most_at_once = 3584);

}  // namespace space::agent
