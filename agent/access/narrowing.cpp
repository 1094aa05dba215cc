#include "agent/access/narrowing.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>

namespace space::agent {
namespace {

using policy::Rule;

template <typename Item>
std::vector<Item> shared(const std::vector<Item>& one, const std::vector<Item>& other) {
  std::vector<Item> both;
  std::ranges::set_intersection(one, other, std::back_inserter(both));
  return both;
}

// For lists in which none means any. False if nothing is left.
template <typename Item>
bool narrow(std::vector<Item>& items, const std::vector<Item>& limit) {
  if (limit.empty()) return true;
  items = items.empty() ? limit : shared(items, limit);
  return !items.empty();
}

auto way_of(const Rule& rule) {
  return std::tie(rule.upstream, rule.protocol, rule.range, rule.ca, rule.credential, rule.as);
}

std::optional<Rule> common(const Rule& had, const Rule& now) {
  if (way_of(had) != way_of(now) || (had.host != now.host && !had.host.overlaps(now.host))) return std::nullopt;
  Rule rule = had;
  // Of two patterns that overlap, one holds the other.
  if (had.host != now.host && !now.host.matches(had.host.text())) rule.host = now.host;
  rule.ports = shared(had.ports, now.ports);
  const bool is_left = !rule.ports.empty() && narrow(rule.methods, now.methods) && narrow(rule.paths, now.paths);
  return is_left ? std::optional(std::move(rule)) : std::nullopt;
}

}  // namespace

std::vector<policy::Policy> narrowed(std::vector<policy::Policy> had, const std::vector<policy::Policy>& now) {
  if (had.empty()) return had;
  std::set<Rule> allowed;
  for (const policy::Policy& policy : now) allowed.insert(policy.allow.begin(), policy.allow.end());
  for (policy::Policy& policy : had) {
    std::set<Rule> left;
    for (const Rule& rule : policy.allow) {
      if (allowed.contains(rule)) {
        left.insert(rule);
        continue;
      }
      for (const Rule& other : allowed) {
        if (auto both = common(rule, other)) left.insert(std::move(*both));
      }
    }
    policy.allow.assign(left.begin(), left.end());
  }
  for (const policy::Policy& policy : now) {
    policy::Policy restraint{.name = policy.name, .deny = policy.deny, .limits = policy.limits};
    const auto has_it = [&](const policy::Policy& one) {
      return one.deny == policy.deny && one.limits == policy.limits;
    };
    if (!std::ranges::any_of(had, has_it)) had.push_back(std::move(restraint));
  }
  return had;
}

}  // namespace space::agent
