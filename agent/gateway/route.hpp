#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/gateway/guest.hpp"
#include "support/policy/event.hpp"

namespace space::gateway {

using inspection::Refusal;

// Where one connection leads, as the policies were when it was opened.
struct Route {
  policy::Event event;  // the decision, with the host and port that the guest asked for
  // These hold only if it is allowed.
  policy::Protocol protocol = policy::Protocol::kHttp;
  policy::Upstream place;  // the rule's upstream, or else that host and port
  bool redirected = false;
  std::string ca;
  std::string proxy;  // the company proxy's address, if it goes through that
  std::string proxy_ca;
  std::vector<policy::IpAddress> addresses;  // of `place`: those that it has come to rely on

  bool allowed() const { return event.outcome == policy::Outcome::kAllowed; }
};

// `protocol` is as in policy::Event. `host` is a canonical name, or an address for raw TCP.
Route find_route(const Guest& guest, std::string_view protocol, const std::string& host, uint16_t port);
// As policy::why_refused(), for the route's host and this node.
std::optional<std::string> why_refused(const Guest& guest, const Route& route, const policy::IpAddress& address);
// After a change of terms or settings: why a connection may not stay on an allowed route.
std::optional<policy::Event> why_ended(const Guest& guest, const Route& route);

// Why something that is allowed cannot be done all the same. Its reason goes on from "allowed by ..., but ".
struct Obstacle {
  policy::Outcome outcome = policy::Outcome::kUnreachable;
  std::string reason;
  int64_t retry_after_seconds = 0;
};

Refusal refusal_of(policy::Event allowed, const Obstacle& obstacle);
// Counts one use of `meter`, which is one of those that hold the guest to its rate.
std::optional<Obstacle> count_toward_rate(const Guest& guest, Meter& meter, Time now);

}  // namespace space::gateway
