#include "agent/gateway/route.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/gateway/resolver.hpp"
#include "agent/gateway/verdict.hpp"
#include "support/policy/matcher.hpp"

namespace space::gateway {
namespace {

using policy::IpAddress;
using policy::Outcome;

// The proxy is elsewhere, so an address that only means something here, such as an upstream on loopback, is direct.
bool goes_through(const wire::CompanyProxy& proxy, const Route& route) {
  if (const auto address = IpAddress::parse(route.place.host)) {
    if (policy::why_refused(*address, addresses_of_this_node())) return false;
  }
  if (route.redirected && route.place.host == "localhost") return false;
  return std::ranges::none_of(proxy.except, [&](const policy::HostPattern& pattern) {
    return pattern.matches(route.event.host) || pattern.matches(route.place.host);
  });
}

// The kernel takes the unspecified address for loopback.
IpAddress reached_by(const IpAddress& address) {
  if (std::ranges::any_of(address.bytes(), [](uint8_t byte) { return byte != 0; }))
    return policy::destination_of(address);
  return *IpAddress::parse(address.is_v4() ? "127.0.0.1" : "::1");
}

// A denied range holds for the name and the port that are really connected to, as well as for those that were asked
// for.
std::optional<std::string> why_upstream_denied(const Guest& guest, const Route& route, const IpAddress& address) {
  const auto denies = [&](const policy::Rule& rule) {
    const auto is_used = [&](uint16_t port) { return port == route.place.port || port == route.event.port; };
    return rule.range && rule.range->contains(reached_by(address)) &&
           (rule.ports.empty() || std::ranges::any_of(rule.ports, is_used)) &&
           (rule.host.empty() || rule.host.matches(route.place.host) || rule.host.matches(route.event.host));
  };
  for (const policy::Policy& policy : guest.policies()) {
    if (const auto rule = std::ranges::find_if(policy.deny, denies); rule != policy.deny.end()) {
      return fmt::format("an address that {} denies ({})", policy.name, rule->range->text());
    }
  }
  return std::nullopt;
}

int status_of(Outcome outcome) {
  if (outcome == Outcome::kLimited) return 429;
  return outcome == Outcome::kUnreachable || outcome == Outcome::kUntrusted ? 502 : 403;
}

}  // namespace

Route find_route(const Guest& guest, std::string_view protocol, const std::string& host, uint16_t port) {
  const auto address = IpAddress::parse(host);
  const policy::Decision decision = address ? policy::decide(guest.policies(), *address, port, addresses_of_this_node())
                                            : policy::decide(guest.policies(), host, port);
  Route route{.event = {.protocol = std::string(protocol), .host = host, .port = port}};
  describe_decision(decision, guest.policies(), route.event);
  if (!route.allowed()) return route;

  const policy::Rule& rule = *decision.by.rule;
  route.protocol = rule.protocol;
  route.redirected = !rule.upstream.empty();
  route.place = route.redirected ? policy::Upstream::parse(rule.upstream) : policy::Upstream{host, port};
  route.ca = rule.ca;
  if (guest.commons.proxy && goes_through(*guest.commons.proxy, route)) {
    route.proxy = guest.commons.proxy->address;
    route.proxy_ca = guest.commons.proxy->ca;
  }
  return route;
}

std::optional<std::string> why_refused(const Guest& guest, const Route& route, const IpAddress& address) {
  if (auto denial = route.redirected ? why_upstream_denied(guest, route, address) : std::nullopt) return denial;
  // The decision on an address was about that very address.
  if (IpAddress::parse(route.event.host)) return std::nullopt;
  return policy::why_refused(guest.policies(), route.event.host, route.event.port, address, addresses_of_this_node());
}

std::optional<policy::Event> why_ended(const Guest& guest, const Route& route) {
  Route fresh = find_route(guest, route.event.protocol, route.event.host, route.event.port);
  const auto ended = [&](Outcome outcome, std::string_view why) {
    fresh.event.reason = fmt::format("its open connection was ended: {}", why);
    fresh.event.outcome = outcome;
    return fresh.event;
  };
  if (!fresh.allowed()) return ended(fresh.event.outcome, "now " + fresh.event.reason);
  if (fresh.place.text() != route.place.text()) return ended(Outcome::kDenied, "its upstream changed");
  if (fresh.protocol != route.protocol) return ended(Outcome::kDenied, "its protocol changed");
  if (fresh.proxy != route.proxy || fresh.proxy_ca.find(route.proxy_ca) == std::string::npos) {
    return ended(Outcome::kDenied, "the company proxy changed");
  }
  if (fresh.ca.find(route.ca) == std::string::npos) return ended(Outcome::kUntrusted, "its `ca` changed");
  for (const IpAddress& address : route.addresses) {
    if (const auto why = why_refused(guest, fresh, address)) return ended(Outcome::kRefusedAddress, "it is to " + *why);
  }
  return std::nullopt;
}

Refusal refusal_of(policy::Event allowed, const Obstacle& obstacle) {
  allowed.outcome = obstacle.outcome;
  allowed.reason = fmt::format("{}, but {}", allowed.reason, obstacle.reason);
  std::string told = fmt::format("{}:{} is {}", allowed.host, allowed.port, allowed.reason);
  return {{status_of(obstacle.outcome), std::move(told), obstacle.retry_after_seconds}, std::move(allowed)};
}

std::optional<Obstacle> count_toward_rate(const Guest& guest, Meter& meter, Time now) {
  if (meter.take(now)) return std::nullopt;
  return Obstacle{Outcome::kLimited, fmt::format("the sandbox is past its rate of {}", guest.rate.text()),
                  meter.wait_for_one(now).count()};
}

}  // namespace space::gateway
