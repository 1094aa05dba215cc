#include "planner/fleet/policies.hpp"

#include <algorithm>

#include "providers/egress/rules.hpp"

namespace space::planner {
namespace {

using providers::Address;
using providers::Resource;

KnownPolicy read_policy(const Address& address, const Json& attributes) {
  return {{address.text(), providers::rules_of(attributes["allow"]), providers::rules_of(attributes["deny"])},
          &attributes};
}

// The rules that have one of these patterns and this port. No other could match.
std::vector<policy::Rule> narrowed(const std::vector<policy::Rule>& rules, const std::vector<std::string>& patterns,
                                   uint16_t port) {
  const auto pattern_of = [](const policy::Rule& rule) -> const std::string& { return rule.host.text(); };
  std::vector<policy::Rule> found;
  for (const std::string& pattern : patterns) {
    for (const policy::Rule& rule : std::ranges::equal_range(rules, pattern, {}, pattern_of)) {
      if (std::ranges::binary_search(rule.ports, port)) found.push_back({rule.host, {port}, rule.upstream});
    }
  }
  return found;
}

}  // namespace

Policies::Policies(std::span<const Resource> resources)
    : read_([resources](const Address& address) -> std::optional<KnownPolicy> {
        const auto found = std::ranges::lower_bound(resources, address, {}, &Resource::address);
        if (found == resources.end() || found->address != address) return std::nullopt;
        KnownPolicy known = read_policy(address, found->attributes);
        known.places = &found->places;
        return known;
      }) {}

Policies::Policies(const FleetState& state)
    : read_([&state](const Address& address) -> std::optional<KnownPolicy> {
        const Record* record = state.find(address);
        if (record == nullptr || !record->existed) return std::nullopt;
        return read_policy(address, record->attributes);
      }) {}

PolicySet Policies::named_by(const Json& egress) {
  PolicySet policies;
  for (const Json& name : egress.items()) {
    const auto [entry, is_new] = known_.try_emplace(name.as_string());
    if (is_new) entry->second = read_(Address::from_json(name));
    if (!entry->second) return {};
    policies.push_back(&*entry->second);
  }
  return policies;
}

Ruling rule_on(const PolicySet& policies, std::string_view host, uint16_t port) {
  if (policies.empty()) return {};
  std::vector<std::string> patterns = policy::wildcards_over(host);
  patterns.emplace_back(host);
  // In the order of the whole lists, so that the rule which is named is the one that the gateway logs.
  std::ranges::sort(patterns);
  std::vector<policy::Policy> candidates;
  candidates.reserve(policies.size());
  for (const KnownPolicy* known : policies) {
    candidates.push_back(
        {.allow = narrowed(known->rules.allow, patterns, port), .deny = narrowed(known->rules.deny, patterns, port)});
  }

  const policy::Decision decision = policy::decide(candidates, host, port);
  if (decision.verdict == policy::Verdict::kUnlisted) return {};
  const KnownPolicy& known = *policies[decision.by.policy - candidates.data()];
  RuleAt rule{known.rules.name, decision.allowed() ? "allow" : "deny", decision.by.rule->host.text()};
  if (known.places != nullptr) {
    const auto place = known.places->find(rule.effect + ' ' + rule.host);
    if (place != known.places->end()) rule.place = place->second;
  }
  return {decision.verdict, std::move(rule), decision.by.rule->upstream};
}

bool has_network(std::string_view kind) { return kind == "sandbox" || kind == "pool" || kind == "template"; }

}  // namespace space::planner
