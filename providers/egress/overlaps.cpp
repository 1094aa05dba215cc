#include "providers/egress/overlaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "providers/egress/authorities.hpp"
#include "support/policy/matcher.hpp"

namespace space::providers {
namespace {

using policy::Policy;
using policy::Rule;
using Over = policy::Conflict::Over;

// What the rule does about the matter of the conflict.
std::string stance(const policy::Match& match, Over over) {
  const Rule& rule = *match.rule;
  const std::string subject = fmt::format("{} of {}", policy::describe(rule), match.policy->name);
  switch (over) {
    case Over::kUpstream:
      return fmt::format("{} goes to {}", subject, rule.upstream.empty() ? "the host itself" : rule.upstream);
    case Over::kProtocol:
      return fmt::format("{} has protocol: {}", subject, name_of(rule.protocol));
    case Over::kCa:
      return fmt::format("{} has {}", subject,
                         rule.ca.empty() ? "no ca" : "the ca " + short_form_of_authorities(rule.ca));
    case Over::kRange:
      return fmt::format("{} has {}", subject, rule.range ? "the range " + rule.range->text() : "no range");
    case Over::kCredential:
      break;
  }
  return fmt::format("{} sends {} as {}", subject, rule.credential, name_of(rule.as));
}

std::string_view key_of(Over over) {
  constexpr std::array<std::string_view, 5> kKeys{"upstream", "protocol", "ca", "range", "credential"};
  return kKeys.at(static_cast<size_t>(over));
}

std::optional<uint16_t> shared_port(const Rule& allow, const Rule& deny) {
  const auto port = std::ranges::find_first_of(allow.ports, deny.ports);
  return port == allow.ports.end() ? std::nullopt : std::optional(*port);
}

// A deny rule with no port covers 80 and 443 alone, and its author may well have meant all.
void warn_of_open_ports(const Policy& denying, const Policy& allowing, Span place, Reading& reading) {
  const std::vector<uint16_t> usual = Rule{}.ports;
  for (const Rule& allow : allowing.allow) {
    const auto port = std::ranges::find_if(allow.ports, [&](uint16_t p) { return std::ranges::count(usual, p) == 0; });
    if (port == allow.ports.end()) continue;
    for (const Rule& deny : denying.deny) {
      if (!deny.host.overlaps(allow.host) || deny.ports != usual) continue;
      reading.warn({place,
                    fmt::format("{} denies {} on ports 80 and 443 only, and {} allows it on port {}", denying.name,
                                policy::describe(deny), allowing.name, *port),
                    policy::tells_requests_apart(deny)
                        ? fmt::format("to cover that port too, give the deny rule port: [80, 443, {}]", *port)
                        : fmt::format("to close that port too, add \"{}:{}\" to deny", deny.host.text(), *port)});
      return;
    }
  }
}

void warn_of_unseen_requests(const Policy& denying, const Policy& allowing, Span place, Reading& reading) {
  for (const Rule& allow : allowing.allow) {
    if (allow.protocol == policy::Protocol::kHttp) continue;
    for (const Rule& deny : denying.deny) {
      const bool closes =
          policy::tells_requests_apart(deny) && (deny.host.overlaps(allow.host) || deny.host.matches_all());
      const bool misses = allow.host.empty() && !deny.range && !deny.host.matches_all();
      const auto port = closes || misses ? shared_port(allow, deny) : std::nullopt;
      if (!port) continue;
      const std::string start = fmt::format("{} denies {}, and {} allows {} on port {}", denying.name,
                                            policy::describe(deny), allowing.name, policy::describe(allow), *port);
      if (closes) {
        reading.warn({place, start + ": the gateway cannot see those requests, so it closes the port where they meet",
                      "use protocol: http, or remove the deny rule"});
      } else {
        reading.warn({place, start + ": if the host is in that range, it can be reached by its address",
                      "deny its addresses too, with range"});
      }
      return;
    }
  }
}

}  // namespace

void report_conflicts(std::span<const Policy> policies, Span place, Reading& reading) {
  for (const auto& [first, second, over] : policy::find_conflicts(policies)) {
    reading.error({place,
                   fmt::format("rules overlap with different {}s: {}, but {}", over == Over::kCa ? "CA" : key_of(over),
                               stance(first, over), stance(second, over)),
                   fmt::format("give them the same {}, or {} that do not overlap", key_of(over),
                               over == Over::kCredential ? "hosts, methods or paths" : "hosts or ports")});
  }
}

void warn_of_denials(const Policy& denying, const Policy& allowing, Span place, Reading& reading) {
  if (denying.deny.empty()) return;
  warn_of_open_ports(denying, allowing, place, reading);
  warn_of_unseen_requests(denying, allowing, place, reading);
}

}  // namespace space::providers
