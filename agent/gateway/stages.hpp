#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agent/gateway/admission.hpp"
#include "agent/gateway/connection.hpp"

// What the gateway does with a connection, by its protocol.
namespace space::gateway {

// Tells the protocol from where the guest connected to and what it says first, and hands over to one of the others.
std::unique_ptr<Stage> open_connection(Connection& connection, const policy::IpAddress& destination);
// Reads a TLS hello, and then passes the connection through or ends its TLS.
std::unique_ptr<Stage> open_tls(Connection& connection);

std::unique_ptr<Stage> serve_dns(Connection& connection);
// Connects along the connection's route, and copies bytes.
std::unique_ptr<Stage> relay_raw(Connection& connection);
std::unique_ptr<Stage> relay_http1(Connection& connection, std::unique_ptr<Admission> admission);
std::unique_ptr<Stage> relay_http2(Connection& connection, std::unique_ptr<Admission> admission);

// Answers a query, and records the decision.
std::optional<std::string> serve_dns_query(Guest& guest, std::string_view query);

// Copies what it can, and passes on a proper end.
void pump(Stream& from, Stream& to);
// Closes or resets a connection whose bytes are pumped, once nothing more can pass.
void close_if_drained(Connection& connection);

}  // namespace space::gateway
