#pragma once

#include <string>
#include <vector>

#include "support/crypto/certificates.hpp"
#include "support/http/client.hpp"
#include "support/http/server.hpp"

namespace space::test {

// A CA, and the two ends of a connection that it vouches for.
struct Trust {
  http::Tls issue(crypto::Role role, std::vector<std::string> hosts = {}) const {
    auto leaf = crypto::issue_certificate(authority, {.role = role, .name = "test", .hosts = std::move(hosts)});
    return {.ca = authority.certificate, .certificate = leaf.certificate, .key = leaf.key};
  }

  crypto::Certified authority = crypto::make_authority("test authority", 24h);
  http::Tls server = issue(crypto::Role::kServer, {"127.0.0.1"});
  http::Tls client = issue(crypto::Role::kClient);
};

inline std::string origin_of(const http::Server& server, const std::string& start = "https://127.0.0.1") {
  return start + ":" + std::to_string(server.port());
}

// A server and its client, on mutual TLS.
struct Served {
  explicit Served(std::vector<http::Route> routes) : server({.tls = trust.server}, std::move(routes)) {}

  Trust trust;
  http::Server server;
  http::Client client{{.origin = origin_of(server), .tls = trust.client}};
};

inline http::Route hello_route() {
  return {"GET", "/hello", [](http::Exchange& exchange) { exchange.reply(200, "text/plain", "hello"); }};
}

}  // namespace space::test
