#include "support/policy/matcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "support/base/text.hpp"

namespace space::policy {
namespace {

constexpr size_t kPathsDescribed = 3;
constexpr std::string_view kUnseen = "requests that the gateway does not see cannot be told apart";

bool lists(const Rule& rule, uint16_t port) { return std::ranges::find(rule.ports, port) != rule.ports.end(); }

bool denies_port(const Rule& rule, uint16_t port) { return rule.ports.empty() || lists(rule, port); }

bool allows(const Rule& rule, std::string_view host, uint16_t port) {
  return rule.host.matches(host) && lists(rule, port);
}

// One with a range waits for the address.
bool denies(const Rule& rule, std::string_view host, uint16_t port) {
  return !rule.range && rule.host.matches(host) && denies_port(rule, port);
}

bool has_every_path(const Rule& rule) {
  return rule.paths.empty() || std::ranges::any_of(rule.paths, &PathPattern::matches_all);
}

// Some servers take "delete" for DELETE.
bool denies_method(const Rule& rule, std::string_view method) {
  const auto is = [&](std::string_view listed) {
    return alike(listed, method) || (listed == "GET" && alike("HEAD", method));
  };
  return rule.methods.empty() || std::ranges::any_of(rule.methods, is);
}

template <typename Predicate>
Match first_of(std::span<const Policy> policies, std::vector<Rule> Policy::* list, Predicate predicate) {
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.*list) {
      if (predicate(rule)) return {&policy, &rule};
    }
  }
  return {};
}

// Whether an `allow` rule holds on a connection that `opener` settled. A credential must never follow another rule's
// upstream or trust its authority, even while two policies disagree.
bool agrees(const Rule& rule, const Rule& opener) {
  return rule.protocol == opener.protocol && rule.upstream == opener.upstream && rule.ca == opener.ca;
}

// Of the `allow` rules that `predicate` picks, the first with a credential, or else the first.
template <typename Predicate>
Match best_of(std::span<const Policy> policies, Predicate predicate) {
  const Match with_credential =
      first_of(policies, &Policy::allow, [&](const Rule& rule) { return !rule.credential.empty() && predicate(rule); });
  return with_credential.rule != nullptr ? with_credential : first_of(policies, &Policy::allow, predicate);
}

Decision decide_http(std::span<const Policy> policies, const Request& request, const Rule& opener) {
  const auto may_deny = [&](const Rule& rule) {
    return denies(rule, request.host, request.port) && denies_method(rule, request.method);
  };
  const auto may_allow = [&](const Rule& rule) {
    return allows(rule, request.host, request.port) && agrees(rule, opener) && lists_method(rule, request.method);
  };
  const bool is_clear = request.path.refusal.empty();
  const auto holds_path = [&](const Rule& rule, bool (PathPattern::*matches)(std::string_view) const) {
    const auto holds = [&](const PathPattern& pattern) { return (pattern.*matches)(request.path.path); };
    return has_every_path(rule) || (is_clear && std::ranges::any_of(rule.paths, holds));
  };

  const Match denied = first_of(policies, &Policy::deny, [&](const Rule& rule) {
    return may_deny(rule) && holds_path(rule, &PathPattern::matches_loosely);
  });
  if (denied.rule != nullptr) return {Verdict::kDenied, denied};
  const Match allowed =
      best_of(policies, [&](const Rule& rule) { return may_allow(rule) && holds_path(rule, &PathPattern::matches); });
  if (is_clear) return {allowed.rule != nullptr ? Verdict::kAllowed : Verdict::kUnlisted, allowed};

  // The path could name anything, so it passes only if no path would fare otherwise.
  Match rival = first_of(policies, &Policy::allow, [&](const Rule& rule) {
    if (!may_allow(rule)) return false;
    return allowed.rule == nullptr || (!rule.credential.empty() && rule.credential != allowed.rule->credential);
  });
  if (allowed.rule == nullptr && rival.rule == nullptr) return {};
  if (rival.rule == nullptr) rival = first_of(policies, &Policy::deny, may_deny);
  if (rival.rule != nullptr) return {Verdict::kAmbiguous, rival, request.path.refusal};
  return {Verdict::kAllowed, allowed};
}

template <typename Value, typename Below>
void lower_to(std::optional<Value>& lowest, const std::optional<Value>& other, Below below) {
  if (other && (!lowest || std::invoke(below, *other, *lowest))) lowest = other;
}

}  // namespace

Decision decide(std::span<const Policy> policies, std::string_view host, uint16_t port) {
  const Match denied = first_of(policies, &Policy::deny, [&](const Rule& rule) {
    return denies(rule, host, port) && !tells_requests_apart(rule);
  });
  if (denied.rule != nullptr) return {Verdict::kDenied, denied};
  const Match allowed = first_of(policies, &Policy::allow, [&](const Rule& rule) { return allows(rule, host, port); });
  if (allowed.rule == nullptr) return {};
  if (allowed.rule->protocol != Protocol::kHttp) {
    const Match partly = first_of(policies, &Policy::deny, [&](const Rule& rule) { return denies(rule, host, port); });
    if (partly.rule != nullptr) return {Verdict::kDenied, partly, kUnseen};
  }
  return {Verdict::kAllowed, allowed};
}

Decision decide(std::span<const Policy> policies, const Request& request) {
  const Decision connection = decide(policies, request.host, request.port);
  if (!connection.allowed() || connection.by.rule->protocol != Protocol::kHttp) return connection;
  return decide_http(policies, request, *connection.by.rule);
}

Decision decide(std::span<const Policy> policies, const IpAddress& address, uint16_t port,
                std::span<const IpAddress> own) {
  const Match denied = first_of(policies, &Policy::deny, [&](const Rule& rule) {
    return denies_port(rule, port) && (rule.host.empty() || rule.host.matches_all()) &&
           (!rule.range || rule.range->contains(destination_of(address)));
  });
  if (denied.rule != nullptr) return {Verdict::kDenied, denied, tells_requests_apart(*denied.rule) ? kUnseen : ""};
  const Match allowed = first_of(policies, &Policy::allow, [&](const Rule& rule) {
    return rule.host.empty() && rule.range && lists(rule, port) && opens(*rule.range, address, own);
  });
  return {allowed.rule != nullptr ? Verdict::kAllowed : Verdict::kUnlisted, allowed};
}

std::optional<std::string> why_refused(std::span<const Policy> policies, std::string_view host, uint16_t port,
                                       const IpAddress& address, std::span<const IpAddress> own) {
  const Match denied = first_of(policies, &Policy::deny, [&](const Rule& rule) {
    return rule.range && denies_port(rule, port) && (rule.host.empty() || rule.host.matches(host)) &&
           rule.range->contains(destination_of(address));
  });
  if (denied.rule != nullptr) {
    return fmt::format("an address that {} denies ({})", denied.policy->name, denied.rule->range->text());
  }
  const auto reason = why_refused(address, own);
  if (!reason) return std::nullopt;
  const Match opener = first_of(policies, &Policy::allow, [&](const Rule& rule) { return allows(rule, host, port); });
  const Match lifted = first_of(policies, &Policy::allow, [&](const Rule& rule) {
    if (!allows(rule, host, port) || rule.host.matches_all() || !agrees(rule, *opener.rule)) return false;
    return !rule.upstream.empty() || (rule.range && opens(*rule.range, address, own));
  });
  return lifted.rule != nullptr ? std::nullopt : std::optional<std::string>(*reason);
}

bool lists_method(const Rule& rule, std::string_view method) {
  const auto is = [&](std::string_view listed) { return listed == method || (listed == "GET" && method == "HEAD"); };
  return rule.methods.empty() || std::ranges::any_of(rule.methods, is);
}

bool tells_requests_apart(const Rule& rule) { return !rule.methods.empty() || !has_every_path(rule); }

std::string describe(const Rule& rule) {
  std::string text = rule.protocol == Protocol::kHttp ? join(rule.methods, ",") : std::string(name_of(rule.protocol));
  if (!text.empty()) text += ' ';
  text += rule.host.text();
  std::vector<std::string> paths;
  for (const PathPattern& path : std::span(rule.paths).first(std::min(rule.paths.size(), kPathsDescribed))) {
    paths.push_back(path.text());
  }
  if (rule.paths.size() > kPathsDescribed) paths.emplace_back("...");
  text += paths.size() > 1 ? "{" + join(paths, ",") + "}" : join(paths, "");
  if (rule.range) text += (rule.host.empty() ? "" : " in ") + rule.range->text();
  return text;
}

Limits limits_of(std::span<const Policy> policies) {
  Limits lowest;
  for (const Policy& policy : policies) {
    lower_to(lowest.connections, policy.limits.connections, std::less());
    lower_to(lowest.rate, policy.limits.rate, &Rate::is_below);
    lower_to(lowest.bandwidth, policy.limits.bandwidth, std::less());
  }
  return lowest;
}

std::string explain(const Decision& decision, std::span<const Policy> policies) {
  if (decision.verdict != Verdict::kUnlisted) {
    const std::string_view verb = decision.verdict == Verdict::kAmbiguous ? "refused" : "denied";
    return fmt::format("{} by {} ({}){}{}", decision.allowed() ? "allowed" : verb, decision.by.policy->name,
                       describe(*decision.by.rule), decision.detail.empty() ? "" : ", since ", decision.detail);
  }
  // One that allows nothing, such as the operator's, is not where to look.
  std::vector<std::string> names;
  for (const Policy& policy : policies) {
    if (!policy.allow.empty()) names.push_back(policy.name);
  }
  if (names.empty() && !policies.empty()) names.push_back(policies.front().name);
  return "not allowed by " + (names.empty() ? "any policy" : join(names, " or "));
}

bool allows_host(std::span<const Policy> policies, std::string_view host) {
  const auto allowed = [&](uint16_t port) { return decide(policies, host, port).allowed(); };
  const auto has_open_port = [&](const Rule& rule) {
    return rule.host.matches(host) && std::ranges::any_of(rule.ports, allowed);
  };
  return first_of(policies, &Policy::allow, has_open_port).rule != nullptr;
}

}  // namespace space::policy
