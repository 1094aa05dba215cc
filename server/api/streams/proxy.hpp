#pragma once

#include "agent/wire/exec.hpp"
#include "server/api/streams/proxy_headers.hpp"
#include "support/http/server.hpp"

namespace space::server {

// Carries one request, or a WebSocket, to a program in a guest over a connection of its own, streaming both ways.
// Each message is parsed and framed anew, so neither side can slip a second one past the other.
// Throws "port_closed", and "bad_reply" if the program does not answer in HTTP.
void proxy_to_guest(const wire::CallDaemon& daemon, const ProxyRoute& route, http::Exchange& exchange);

}  // namespace space::server
