#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/http/duplex.hpp"

// What may pass between a client and a program in a guest, whose pages may share the server's origin.
namespace space::server {

// Where a request to a guest's port is going.
struct ProxyRoute {
  uint16_t port = 0;
  std::string prefix;    // the path on the server at which the port's root lies, with no final slash
  std::string target;    // the path and the query for the guest, as the client spelt them
  bool by_link = false;  // the prefix is the credential, and the client sent no token
  // For a port that has a host name, and so an origin, of its own: the Host that its program is told. Its cookies,
  // logins and redirects then pass.
  std::string own_host;
};

// Parts a raw target after `segments` of its path. Throws "bad_path" if the rest climbs above its root.
ProxyRoute split_target(std::string_view target, size_t segments);

bool asks_for_websocket(const http::HeaderList& headers);

// Throws "forbidden" for the fetch of a service worker.
http::HeaderList headers_for_guest(const http::HeaderList& sent, const ProxyRoute& route);
http::HeaderList headers_for_client(const http::HeaderList& replied, const ProxyRoute& route);

// A Location's place on the server, which is always below the prefix. Nothing for one that leads out of the port.
std::optional<std::string> confine_location(std::string_view location, const ProxyRoute& route);

}  // namespace space::server
