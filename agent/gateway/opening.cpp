#include <algorithm>
#include <utility>

#include "agent/gateway/stages.hpp"
#include "agent/gateway/tls_hello.hpp"
#include "support/policy/policy.hpp"

namespace space::gateway {
namespace {

// On a port where no rule allows HTTP or TLS we wait only to say why not, and a client that expects a greeting should
// not hang.
constexpr Duration kUnlistedPortLimit = 5s;

bool awaits_names(const Guest& guest, uint16_t port) {
  return std::ranges::any_of(guest.policies(), [&](const policy::Policy& policy) {
    return std::ranges::any_of(policy.allow, [&](const policy::Rule& rule) {
      return rule.protocol != policy::Protocol::kTcp && std::ranges::count(rule.ports, port) > 0;
    });
  });
}

// Enough to tell HTTP from the greetings of SSH, PostgreSQL and the like, whose first word is no method.
bool may_be_http(std::string_view bytes) {
  const std::string_view method = bytes.substr(0, bytes.find_first_of(" \r\n"));
  return std::ranges::none_of(method, [](char byte) { return byte < ' ' || byte == '.'; });
}

// Waits for the guest's first bytes.
class Opening final : public Stage {
 public:
  // `as_raw` is the decision on raw TCP to where it connected.
  Opening(Connection& connection, policy::Event as_raw) : connection_(connection), as_raw_(std::move(as_raw)) {
    give_up_ =
        connection.now() + (awaits_names(connection.guest, connection.port) ? kOpeningLimit : kUnlistedPortLimit);
  }

  void advance() override {
    Stream& client = connection_.client;
    client.fill();
    if (client.input.empty()) {
      if (!client.ended() && !connection_.reached(give_up_)) return;
      record_as_raw("the client sent nothing");
      connection_.close();
    } else if (client.input.view().front() == kTlsHandshakeByte) {
      connection_.hand_over(open_tls(connection_));
    } else if (may_be_http(client.input.view())) {
      connection_.hand_over(relay_http1(connection_, std::make_unique<Admission>(connection_)));
    } else {
      const std::string reason = "this is neither HTTP/1 nor TLS";
      record_as_raw(reason);
      client.write(inspection::HttpRefusal{400, reason}.text());
      connection_.finish();
    }
  }

 private:
  void record_as_raw(const std::string& fault) {
    if (as_raw_.outcome == policy::Outcome::kAllowed) {
      as_raw_.outcome = policy::Outcome::kMalformed;
      as_raw_.reason = fault;
    }
    connection_.guest.log.record(as_raw_);
  }

  Connection& connection_;
  policy::Event as_raw_;
  Time give_up_;
};

}  // namespace

std::unique_ptr<Stage> open_connection(Connection& connection, const policy::IpAddress& destination) {
  if (connection.port == policy::kDnsPort) return serve_dns(connection);
  const std::string host =
      StandIns::contains(destination) ? connection.guest.stand_ins.name_at(destination) : destination.text();
  if (host.empty()) return std::make_unique<Opening>(connection, policy::Event{"tcp", "", connection.port});
  Route route = find_route(connection.guest, "tcp", host, connection.port);
  if (!route.allowed() || route.protocol != policy::Protocol::kTcp) {
    return std::make_unique<Opening>(connection, std::move(route.event));
  }
  connection.route = std::move(route);
  return relay_raw(connection);
}

}  // namespace space::gateway
