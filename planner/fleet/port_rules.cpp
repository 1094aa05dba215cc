#include "planner/fleet/port_rules.hpp"

#include <algorithm>

namespace space::planner {
namespace {

using policy::Match;
using policy::Policy;
using policy::Rule;

// A rule may have thousands of ports, so they are not copied.
Rule on_port(const Rule& rule, uint16_t port) {
  return {rule.host,     {port},     rule.upstream, rule.methods,    rule.paths,
          rule.protocol, rule.range, rule.ca,       rule.credential, rule.as};
}

std::vector<Rule> narrowed(const std::vector<Rule>& rules, const std::vector<std::string>& patterns, uint16_t port,
                           bool denies) {
  const auto pattern_of = [](const Rule& rule) -> const std::string& { return rule.host.text(); };
  std::vector<Rule> found;
  for (const std::string& pattern : patterns) {
    for (const Rule& rule : std::ranges::equal_range(rules, pattern, {}, pattern_of)) {
      if (rule.ports.empty() ? denies : std::ranges::binary_search(rule.ports, port))
        found.push_back(on_port(rule, port));
    }
  }
  return found;
}

}  // namespace

PortRules::PortRules(const PolicySet& policies, std::string_view host, uint16_t port) : sources_(&policies) {
  std::vector<std::string> patterns = policy::wildcards_over(host);
  patterns.emplace_back(host);
  // In the order of the whole lists, so that the rule which is named is the one that the gateway logs.
  std::ranges::sort(patterns);
  narrowed_.reserve(policies.size());
  for (const KnownPolicy* known : policies) {
    narrowed_.push_back(
        {.allow = narrowed(known->rules.allow, host.empty() ? std::vector{patterns[0]} : patterns, port, false),
         .deny = narrowed(known->rules.deny, patterns, port, true)});
  }
  connection_ = policy::decide(narrowed_, host, port);
}

std::vector<Match> PortRules::allowing(std::string_view method) const {
  std::vector<Match> found;
  if (!connection_.allowed()) return found;
  for (const Policy& policy : narrowed_) {
    for (const Rule& rule : policy.allow) {
      const bool agrees =
          rule.protocol == opener().protocol && rule.upstream == opener().upstream && rule.ca == opener().ca;
      if (agrees && policy::lists_method(rule, method)) found.push_back({&policy, &rule});
    }
  }
  return found;
}

std::vector<Match> PortRules::denying(std::string_view method) const {
  std::vector<Match> found;
  for (const Policy& policy : narrowed_) {
    for (const Rule& rule : policy.deny) {
      if (!rule.range && policy::lists_method(rule, method)) found.push_back({&policy, &rule});
    }
  }
  return found;
}

void PortRules::add_methods(std::set<std::string>& methods) const {
  for (const Policy& policy : narrowed_) {
    for (const auto* rules : {&policy.allow, &policy.deny}) {
      for (const Rule& rule : *rules) methods.insert(rule.methods.begin(), rule.methods.end());
    }
  }
  if (methods.contains("GET")) methods.insert("HEAD");
}

std::set<policy::AddressRange> PortRules::ranges() const {
  std::set<policy::AddressRange> ranges;
  for (const Policy& policy : narrowed_) {
    for (const Rule& rule : policy.allow) {
      if (rule.range) ranges.insert(*rule.range);
    }
  }
  return ranges;
}

size_t PortRules::count_paths() const {
  size_t count = 0;
  for (const Policy& policy : narrowed_) {
    for (const auto* rules : {&policy.allow, &policy.deny}) {
      for (const Rule& rule : *rules) count += rule.paths.size() + rule.methods.size();
    }
  }
  return count;
}

RuleAt PortRules::at(const Match& match, std::string_view effect) const {
  return rule_at(*sources_->at(match.policy - narrowed_.data()), effect, *match.rule);
}

RuleAt PortRules::at(const policy::Decision& decision) const {
  if (decision.by.rule == nullptr) return {};
  const bool denies =
      std::ranges::any_of(decision.by.policy->deny, [&](const Rule& rule) { return &rule == decision.by.rule; });
  return at(decision.by, denies ? "deny" : "allow");
}

std::span<const policy::PathPattern> paths_of(const Rule& rule) {
  static const std::vector all{policy::PathPattern::parse("/**")};
  return rule.paths.empty() ? all : rule.paths;
}

}  // namespace space::planner
