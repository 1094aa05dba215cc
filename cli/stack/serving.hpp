#pragma once

#include <optional>

#include "cli/stack/listen.hpp"
#include "support/http/tls.hpp"

// A server in this process, for the home's agent. Both print its ServerRecord, and return after SIGINT or SIGTERM.
namespace space::cli {

// It starts the database and the agent if need be. With no `tls`, the home's CA vouches for it.
void serve_in_foreground(const ListenAddress& listen, std::optional<http::Tls> tls);
// What start_server() runs, while it holds the home's lock.
void serve_for_stack();

}  // namespace space::cli
