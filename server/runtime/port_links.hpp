#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "server/runtime/caller.hpp"
#include "server/runtime/databases.hpp"
#include "support/base/secret.hpp"

// A link is a secret that reaches one port of one sandbox, for a client that cannot send a token. Only its hash is
// stored, and it is worth nothing once the token that made it has ended.
namespace space::server {

struct NewPortLink {
  Secret secret;           // lower-case hex, short enough for one label of a host name
  std::string expires_at;  // RFC 3339
};

struct LinkedPort {
  Caller caller;
  std::string sandbox_id;
  uint16_t port = 0;
};

// Throws as locate() does, and "too_many_links".
NewPortLink create_port_link(Databases& databases, const Caller& caller, const std::string& sandbox_id, uint16_t port,
                             std::chrono::seconds life);
// Throws "unauthorized", or as caller_of() does.
LinkedPort follow_port_link(Databases& databases, const Secret& secret);
void remove_expired_port_links(Databases& databases);

}  // namespace space::server
