#include "agent/access/caller_egress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/base/error.hpp"
#include "support/policy/matcher.hpp"

namespace space::agent {
namespace {

using policy::PathPattern;
using policy::Rule;

constexpr const char* kPolicyName = "the caller's egress";

bool covers(const policy::HostPattern& wide, const policy::HostPattern& narrow) {
  const std::vector<std::string> wider = policy::wildcards_over(narrow.text());
  return wide == narrow || std::ranges::find(wider, wide.text()) != wider.end();
}

// With its slash.
std::string_view take_segment(std::string_view& pattern) {
  const std::string_view segment = pattern.substr(0, pattern.find('/', 1));
  pattern.remove_prefix(segment.size());
  return segment;
}

std::optional<PathPattern> common_path(const PathPattern& one, const PathPattern& other) {
  if (!one.overlaps(other)) return std::nullopt;
  std::string_view ours = one.text();
  std::string_view theirs = other.text();
  std::string both;
  while (!ours.empty() && ours != "/**" && theirs != "/**") {
    const std::string_view first = take_segment(ours);
    const std::string_view second = take_segment(theirs);
    both += first == "/*" ? second : first;
  }
  both += ours == "/**" ? theirs : ours;
  try {
    return PathPattern::parse(both);
  } catch (const Error&) {
    return std::nullopt;  // longer than a pattern may be
  }
}

// In the lists of these three, none means any. Each says whether anything is left.
bool narrow_ports(Rule& rule, const Rule& kept) {
  if (kept.ports.empty()) return true;
  std::erase_if(rule.ports, [&](uint16_t port) { return std::ranges::count(kept.ports, port) == 0; });
  return !rule.ports.empty();
}

bool narrow_methods(Rule& rule, const Rule& kept) {
  if (kept.methods.empty()) return true;
  std::set<std::string> both(rule.methods.begin(), rule.methods.end());
  both.insert(kept.methods.begin(), kept.methods.end());
  std::erase_if(both, [&](const std::string& one) { return !lists_method(rule, one) || !lists_method(kept, one); });
  rule.methods.assign(both.begin(), both.end());
  return !both.empty();
}

bool narrow_paths(Rule& rule, const Rule& kept) {
  if (kept.paths.empty()) return true;
  std::set<PathPattern> both;
  if (rule.paths.empty()) both.insert(kept.paths.begin(), kept.paths.end());
  for (const PathPattern& path : rule.paths) {
    for (const PathPattern& other : kept.paths) {
      if (auto common = common_path(path, other)) both.insert(std::move(*common));
    }
  }
  rule.paths.assign(both.begin(), both.end());
  return !both.empty();
}

std::optional<Rule> left_of(const Rule& pools, const Rule& kept) {
  if (pools.host.empty() || kept.host.empty() || !pools.host.overlaps(kept.host)) return std::nullopt;
  // The gateway sees no requests there, so it could not hold the guest to some.
  if (pools.protocol != policy::Protocol::kHttp && (!kept.methods.empty() || !kept.paths.empty())) return std::nullopt;
  Rule rule = pools;
  if (covers(pools.host, kept.host)) rule.host = kept.host;
  const bool is_left = narrow_ports(rule, kept) && narrow_methods(rule, kept) && narrow_paths(rule, kept);
  return is_left ? std::optional(std::move(rule)) : std::nullopt;
}

std::optional<std::string> find_lacking(const Rule& kept, const std::vector<policy::Policy>& pools) {
  const std::string& host = kept.host.text();
  std::vector<Rule> left;
  for (const policy::Policy& policy : pools) {
    for (const Rule& rule : policy.allow) {
      if (auto both = left_of(rule, kept); both && both->host == kept.host) left.push_back(std::move(*both));
    }
  }
  if (left.empty() || (!host.starts_with('*') && !policy::allows_host(pools, host))) {
    Rule asked = kept;
    if (asked.ports.empty()) asked.ports = Rule().ports;
    return policy::describe(asked);
  }
  for (const uint16_t port : kept.ports) {
    if (std::ranges::none_of(left, [&](const Rule& rule) { return std::ranges::count(rule.ports, port) != 0; })) {
      return fmt::format("port {} of {}", port, host);
    }
  }
  for (const std::string& method : kept.methods) {
    if (std::ranges::none_of(left, [&](const Rule& rule) { return lists_method(rule, method); })) {
      return fmt::format("{} on {}", method, host);
    }
  }
  for (const PathPattern& path : kept.paths) {
    if (std::ranges::none_of(left, [&](const Rule& rule) { return std::ranges::count(rule.paths, path) != 0; })) {
      return fmt::format("all of {}{}", host, path.text());
    }
  }
  return std::nullopt;
}

}  // namespace

void hold_to(const wire::Narrowing& kept, wire::Terms& terms) {
  if (terms.policies.empty()) return;
  std::set<std::string> credentials;
  for (policy::Policy& policy : terms.policies) {
    if (kept.allow) {
      std::set<Rule> left;
      for (const Rule& rule : policy.allow) {
        for (const Rule& wanted : *kept.allow) {
          if (auto both = left_of(rule, wanted)) left.insert(std::move(*both));
        }
      }
      policy.allow.assign(left.begin(), left.end());
    }
    for (const Rule& rule : policy.allow) credentials.insert(rule.credential);
  }
  terms.policies.push_back({.name = kPolicyName, .deny = kept.deny});
  std::erase_if(terms.grants, [&](const wire::Grant& grant) { return !credentials.contains(grant.use.name); });
}

std::optional<std::string> why_beyond(const wire::Narrowing& kept, const std::vector<policy::Policy>& pools) {
  if (!kept.allow) return std::nullopt;
  for (const Rule& rule : *kept.allow) {
    if (const auto lacking = find_lacking(rule, pools)) return "the pool's egress does not allow " + *lacking;
  }
  return std::nullopt;
}

}  // namespace space::agent
