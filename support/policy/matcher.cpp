#include "support/policy/matcher.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::policy {
namespace {

bool lists(const Rule& rule, uint16_t port) { return std::ranges::find(rule.ports, port) != rule.ports.end(); }

bool overlap(const Rule& first, const Rule& second) {
  return first.host.overlaps(second.host) &&
         std::ranges::any_of(first.ports, [&](uint16_t port) { return lists(second, port); });
}

}  // namespace

Decision decide(std::span<const Policy> policies, std::string_view host, uint16_t port) {
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.deny) {
      if (rule.host.matches(host) && (rule.ports.empty() || lists(rule, port))) {
        return {Verdict::kDenied, {&policy, &rule}};
      }
    }
  }
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.allow) {
      if (rule.host.matches(host) && lists(rule, port)) return {Verdict::kAllowed, {&policy, &rule}};
    }
  }
  return {};
}

std::string explain(const Decision& decision, std::span<const Policy> policies) {
  if (decision.verdict != Verdict::kUnlisted) {
    return fmt::format("{} by {} ({})", decision.allowed() ? "allowed" : "denied", decision.by.policy->name,
                       decision.by.rule->host.text());
  }
  std::vector<std::string> names;
  for (const Policy& policy : policies) names.push_back(policy.name);
  return "not allowed by " + (names.empty() ? "any policy" : join(names, " or "));
}

bool allows_host(std::span<const Policy> policies, std::string_view host) {
  const auto allowed = [&](uint16_t port) { return decide(policies, host, port).allowed(); };
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.allow) {
      if (rule.host.matches(host) && std::ranges::any_of(rule.ports, allowed)) return true;
    }
  }
  return false;
}

std::vector<Conflict> find_conflicts(std::span<const Policy> policies) {
  std::vector<Match> redirected;
  std::vector<Match> direct;
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.allow) (rule.upstream.empty() ? direct : redirected).push_back({&policy, &rule});
  }
  // Most rules have no upstream, and those cannot conflict with each other.
  std::vector<Conflict> conflicts;
  for (auto first = redirected.begin(); first != redirected.end(); ++first) {
    const auto compare = [&](const Match& second) {
      if (first->rule->upstream != second.rule->upstream && overlap(*first->rule, *second.rule)) {
        conflicts.push_back({*first, second});
      }
    };
    std::for_each(first + 1, redirected.end(), compare);
    std::ranges::for_each(direct, compare);
  }
  return conflicts;
}

}  // namespace space::policy
