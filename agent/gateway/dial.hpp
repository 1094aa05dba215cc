#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/gateway/connection.hpp"
#include "agent/gateway/resolver.hpp"
#include "agent/inspection/http_reader.hpp"

namespace space::gateway {

// Gives a connection its server, along its route: resolves the name, connects to an address that it has checked or
// through the company proxy, and verifies the server if there is to be TLS.
// What a guest is told holds no address and no upstream: those are the operator's.
class Dial {
 public:
  // With TLS if there are `protocols` to offer, even none.
  explicit Dial(Connection& connection, std::optional<std::vector<std::string>> protocols = std::nullopt);

  // Whether it is over. Then the connection has a server, or there is an obstacle.
  bool advance();
  const std::optional<Obstacle>& obstacle() const { return obstacle_; }

 private:
  enum class Step { kScreening, kResolving, kConnecting, kTunnelling, kShakingHands, kOver };

  // Each says whether it got further.
  bool take_step();
  bool screen();
  bool resolve();
  bool connect();
  bool try_next_address();
  bool tunnel();
  bool reached_server();
  bool shake_hands();
  bool fail(policy::Outcome outcome, std::string reason);

  bool is_proxied() const { return !route_.proxy.empty(); }

  Connection& connection_;
  Route& route_;
  std::optional<std::vector<std::string>> protocols_;
  policy::Upstream first_hop_;
  Step step_;
  Time give_up_;
  Time step_ends_;
  std::optional<Lookup> lookup_;
  std::vector<policy::IpAddress> untried_;
  std::optional<Obstacle> last_attempt_;
  std::optional<inspection::HttpReader> proxy_reply_;
  std::optional<Obstacle> obstacle_;
};

}  // namespace space::gateway
