#include "planner/fleet/ruling.hpp"

#include <algorithm>
#include <optional>

#include "planner/fleet/passages.hpp"
#include "planner/fleet/path_sets.hpp"

namespace space::planner {
namespace {

using policy::Decision;
using policy::Match;
using policy::Protocol;
using policy::Rule;
using policy::Url;
using policy::Verdict;

Ruling ruling_of(const PortRules& rules, const Decision& decision) {
  Ruling ruling{decision.verdict, rules.at(decision), decision.detail};
  ruling.host_is_allowed = rules.connection().allowed();
  if (!decision.allowed()) return ruling;
  ruling.passage = passage_of(*decision.by.rule, paths_of(*decision.by.rule).front());
  if (decision.by.rule->host.empty()) return ruling;
  ruling.passage.also_ranges.clear();
  for (const policy::AddressRange& range : rules.ranges()) ruling.passage.also_ranges.push_back(range.text());
  return ruling;
}

Ruling rule_on_address(const PolicySet& policies, const policy::IpAddress& address, uint16_t port) {
  const PortRules rules(policies, "", port);
  return ruling_of(rules, policy::decide(rules.policies(), address, port));
}

// Why the gateway refuses a request that the matcher lets pass.
std::string_view why_withheld(const Rule& rule, std::string_view method, const Url& url) {
  if (rule.protocol == Protocol::kTcp) return {};
  if (url.is_tcp()) return rule.protocol == Protocol::kHttp ? "that is for HTTP alone" : "that is for TLS alone";
  if (rule.protocol == Protocol::kPassthrough) return url.scheme == "https" ? "" : "that is for TLS alone";
  if (method == "CONNECT") return "the gateway refuses CONNECT";
  // One for a form goes only into a body that asks for it.
  if (rule.credential.empty() || rule.as == policy::CredentialForm::kForm) return {};
  if (url.scheme != "https") return "its credential is sent over TLS alone";
  return method == "TRACE" || method == "TRACK" ? "its credential is never sent with a method that echoes it" : "";
}

// A name that the policies let lead to the address.
Ruling rule_on_names_of(const PolicySet& policies, const Url& url) {
  Ruling direct = rule_on_address(policies, *url.address, url.port);
  if (direct.verdict != Verdict::kUnlisted) return direct;
  const std::string as_upstream = policy::Upstream{url.host, url.port}.text();
  const bool is_public = !policy::why_refused(*url.address);
  for (const KnownPolicy* known : policies) {
    for (const Rule& rule : known->rules.allow) {
      const bool may_resolve =
          rule.range ? policy::opens(*rule.range, *url.address) : is_public && rule.host.matches_all();
      const bool is_upstream = rule.upstream == as_upstream;
      if (rule.host.empty() || !(may_resolve || is_upstream)) continue;
      for (const uint16_t port : rule.ports) {
        if ((is_upstream || port == url.port) && PortRules(policies, rule.host.text(), port).connection().allowed()) {
          return {Verdict::kAllowed, rule_at(*known, "allow", rule), "a name of that rule may lead there"};
        }
      }
    }
  }
  return {};
}

// Wherever a host is, a range of all addresses holds it.
Ruling rule_on_every_address(const PolicySet& policies, uint16_t port) {
  const PortRules rules(policies, "", port);
  if (!rules.denying(kOtherMethod).empty()) return {};
  for (const policy::Policy& policy : rules.policies()) {
    for (const Rule& rule : policy.allow) {
      if (rule.range && rule.range->is_everything()) {
        return ruling_of(rules, {Verdict::kAllowed, {&policy, &rule}, "that holds the host's address"});
      }
    }
  }
  return {};
}

std::optional<Match> rule_for_some_of(const PortRules& rules, std::string_view method, const std::string& below,
                                      Budget& budget) {
  std::vector<const policy::PathPattern*> denied;
  for (const Match& match : rules.denying(method)) {
    for (const policy::PathPattern& path : paths_of(*match.rule)) denied.push_back(&path);
  }
  for (const Match& match : rules.allowing(method)) {
    for (const policy::PathPattern& path : paths_of(*match.rule)) {
      const auto common = common_paths(path.text(), below);
      if (!common) continue;
      try {
        budget.spend(denied.size());
      } catch (const Budget::Spent&) {
        return match;
      }
      if (has_path_outside(*common, {}, denied)) return match;
    }
  }
  return std::nullopt;
}

std::optional<Match> rule_for_requests(const PortRules& rules, std::string_view method, const Url& url,
                                       Budget& budget) {
  std::set<std::string> methods{std::string(method.empty() ? kOtherMethod : method)};
  if (method.empty()) rules.add_methods(methods);
  const policy::NormalPath path = policy::normalize_path(url.is_tcp() ? "/" : url.path);
  const std::string below = path.path + (path.path.ends_with('/') ? "**" : "/**");
  for (const std::string& each : methods) {
    if (path.refusal.empty()) {
      if (const auto match = rule_for_some_of(rules, each, below, budget)) return match;
      continue;
    }
    // All below an ambiguous path are ambiguous, and fare alike.
    const Decision decision = policy::decide(rules.policies(), {url.host, url.port, each, path});
    if (decision.allowed()) return decision.by;
  }
  return std::nullopt;
}

}  // namespace

Ruling rule_on(const PolicySet& policies, std::string_view method, const Url& url) {
  if (url.address) return rule_on_address(policies, *url.address, url.port);
  const PortRules rules(policies, url.host, url.port);
  const Decision decision =
      url.is_tcp() ? rules.connection()
                   : policy::decide(rules.policies(), {url.host, url.port, method, policy::normalize_path(url.path)});
  Ruling ruling = ruling_of(rules, decision);
  if (decision.allowed()) {
    ruling.detail = why_withheld(*decision.by.rule, method, url);
    ruling.withheld = !ruling.detail.empty();
  }
  return ruling;
}

Ruling rule_below(const PolicySet& policies, std::string_view method, const Url& url, Budget& budget) {
  if (url.address) return rule_on_names_of(policies, url);
  const PortRules rules(policies, url.host, url.port);
  if (const auto match = rule_for_requests(rules, method, url, budget))
    return ruling_of(rules, {Verdict::kAllowed, *match});
  return rule_on_every_address(policies, url.port);
}

}  // namespace space::planner
