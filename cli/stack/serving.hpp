#pragma once

#include <optional>
#include <string>

#include "cli/stack/listen.hpp"
#include "support/http/tls.hpp"

// A server in this process, for the home's agent. Both print its ServerRecord, and return after SIGINT or SIGTERM.
namespace space::cli {

struct Listener {
  ListenAddress listen;
  std::optional<http::Tls> tls;  // with none, the home's CA vouches for it
};

struct Listeners {
  Listener api;
  std::optional<uint16_t> e2b_port;
  std::optional<std::string> domain;
  Listener hosts;  // below that domain
};

// It starts the database and the agent if need be.
void serve_in_foreground(const Listeners& listeners);
// What start_server() runs, while it holds the home's lock.
void serve_for_stack();

}  // namespace space::cli
