#include <algorithm>

#include "agent/gateway/dns.hpp"
#include "agent/gateway/relays_internal.hpp"
#include "agent/gateway/tls_hello.hpp"
#include "support/policy/matcher.hpp"

namespace space::gateway {
namespace {

constexpr uint16_t kDnsPort = 53;
// On a port that no rule lists we wait only to say why not, and a client that expects a greeting should not hang.
constexpr Duration kUnlistedPortLimit = 5s;

bool lists_port(const Guest& guest, uint16_t port) {
  return std::ranges::any_of(guest.policies, [&](const policy::Policy& policy) {
    return std::ranges::any_of(policy.allow,
                               [&](const policy::Rule& rule) { return std::ranges::count(rule.ports, port) > 0; });
  });
}

Task<bool> fill_to(Stream& stream, size_t size) {
  bool more = true;
  while (more && stream.input.size() < size) more = co_await stream.fill();
  co_return more;
}

// Over TCP, each message comes after its length in two bytes.
Task<> serve_dns(std::shared_ptr<Connection> connection) {
  Stream& client = connection->client;
  bool more = true;
  while (more) {
    connection->close_after(kOpeningLimit);
    if (!co_await fill_to(client, 2)) break;
    const size_t size = (static_cast<uint8_t>(client.input[0]) * size_t{256}) + static_cast<uint8_t>(client.input[1]);
    if (size > kMaxDnsQuery) break;
    if (!co_await fill_to(client, 2 + size)) break;
    auto reply = serve_dns_query(connection->guest(), std::string_view(client.input).substr(2, size));
    if (!reply) break;
    client.input.erase(0, 2 + size);
    reply->insert(0, {static_cast<char>(reply->size() >> 8U), static_cast<char>(reply->size())});
    more = co_await client.send(*reply);
  }
}

// Leaves the hello in the stream's input, to be sent on as it came.
Task<TlsHello> read_hello(Stream& client) {
  TlsHelloReader reader;
  auto hello = reader.feed(client.input);
  while (!hello) {
    const size_t fed = client.input.size();
    if (!co_await client.fill()) co_return TlsHello{.refusal = "the TLS hello was not finished"};
    hello = reader.feed(std::string_view(client.input).substr(fed));
  }
  co_return std::move(*hello);
}

Task<> relay_tls(std::shared_ptr<Connection> connection) {
  const TlsHello hello = co_await read_hello(connection->client);
  if (hello.host.empty()) {
    connection->log("tls", "", "refused: " + hello.refusal);
  } else {
    const auto refusal = co_await connection->admit("tls", hello.host);
    if (!refusal) {
      connection->close_when_idle();
      start(connection->client.socket.get_executor(), pump(connection, connection->server, connection->client));
      co_await pump(connection, connection->client, connection->server);
      co_return;
    }
  }
  co_await connection->say_and_close(std::string(kTlsRefusal));
  co_await connection->discard_input();
}

}  // namespace

std::optional<std::string> serve_dns_query(Guest& guest, std::string_view query) {
  auto answer = answer_dns(query, guest.policies);
  if (!answer || answer->name.empty()) {
    guest.log.write("dns", "-", "refused: the query holds no host name");
  } else if (answer->allowed) {
    guest.log.write("dns", answer->name, "allowed");
  } else {
    // No rule lists port 0, so this names a rule only if it denies the whole host.
    const policy::Decision decision = policy::decide(guest.policies, answer->name, 0);
    guest.log.write("dns", answer->name, "refused: " + policy::explain(decision, guest.policies));
  }
  if (!answer) return std::nullopt;
  return std::move(answer->reply);
}

Task<> serve_connection(std::shared_ptr<Connection> connection) {
  if (connection->port() == kDnsPort) {
    co_await serve_dns(connection);
    co_return;
  }
  connection->close_after(lists_port(connection->guest(), connection->port()) ? kOpeningLimit : kUnlistedPortLimit);
  const bool spoke = co_await connection->client.fill();
  if (!spoke) {
    connection->log("tcp", "", "refused: the client sent nothing");
  } else if (connection->client.input.front() == kTlsHandshakeByte) {
    co_await relay_tls(connection);
  } else {
    co_await relay_http(connection);
  }
}

}  // namespace space::gateway
