#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agent/gateway/connection_internal.hpp"

// What the gateway does with a connection, by its protocol.
namespace space::gateway {

// Tells the protocol from the port and the first byte, and serves the connection to its end.
Task<> serve_connection(std::shared_ptr<Connection> connection);
Task<> relay_http(std::shared_ptr<Connection> connection);

// Answers a query, and logs the decision.
std::optional<std::string> serve_dns_query(Guest& guest, std::string_view query);

}  // namespace space::gateway
