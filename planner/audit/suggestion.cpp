#include "planner/audit/suggestion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/matcher.hpp"
#include "support/policy/policy.hpp"
#include "support/policy/url.hpp"

namespace space::planner {
namespace {

using policy::Verdict;
using Paths = std::set<std::string>;

constexpr size_t kMostPathsOfRule = 12;
constexpr size_t kDeepestFolder = 8;
constexpr size_t kLongestFolder = 512;
constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kHttpsPort = 443;

// What was refused at one port of a host.
struct PortNeed {
  std::map<std::string, Paths> requests;  // by method
  bool unseen_requests = false;           // it was refused before any request was sent
  bool raw = false;
};

struct HostNeed {
  size_t rank = 0;
  std::map<uint16_t, PortNeed> ports;  // none if it was only looked up
};

bool is_local_name(std::string_view host) {
  return host.find('.') == std::string_view::npos || host == "metadata.google.internal" || host.ends_with(".arpa") ||
         host.ends_with(".localhost");
}

bool can_name_method(const std::string& method) {
  try {
    return policy::parse_method(method) == method && method != "CONNECT" && method != "TRACE";
  } catch (const Error&) {
    return false;
  }
}

// In a normal path a * is encoded, so it stands for itself alone.
bool can_name_path(const policy::NormalPath& path) {
  try {
    return path.refusal.empty() && path.path.find('*') == std::string::npos &&
           policy::PathPattern::parse(path.path).text() == path.path;
  } catch (const Error&) {
    return false;
  }
}

std::string_view first_segments(std::string_view path, size_t count) {
  size_t end = 0;
  for (; count > 0 && end != std::string_view::npos; --count) end = path.find('/', end + 1);
  return path.substr(0, end);
}

// The paths themselves if they are few, or else the deepest folders that hold them. None stands for any.
std::vector<std::string> patterns_for(const Paths& paths) {
  if (paths.size() <= kMostPathsOfRule) return {paths.begin(), paths.end()};
  for (size_t depth = kDeepestFolder; depth > 0; --depth) {
    std::map<std::string_view, std::vector<std::string_view>> by_folder;
    for (const std::string& path : paths) by_folder[first_segments(path, depth)].emplace_back(path);
    // With its /** a very long one would be past the limit of a pattern.
    const auto is_long = [](const auto& folder) { return folder.first.size() > kLongestFolder; };
    if (by_folder.size() > kMostPathsOfRule || std::ranges::any_of(by_folder, is_long)) continue;
    std::vector<std::string> patterns;
    patterns.reserve(by_folder.size());
    for (const auto& [folder, members] : by_folder) {
      patterns.push_back(members.size() == 1 ? std::string(members.front()) : fmt::format("{}/**", folder));
    }
    return patterns;
  }
  return {};
}

std::string describe(const wire::AuditEntry& refusal) {
  constexpr size_t kLongestPart = 60;
  const auto cut = [](const std::string& text) {
    return fmt::format("{}{}", std::string_view(text).substr(0, kLongestPart), text.size() > kLongestPart ? "..." : "");
  };
  if (refusal.protocol.empty()) return "not recorded";
  return fmt::format("{} {}{}{}", refusal.method.empty() ? refusal.protocol : cut(refusal.method),
                     refusal.host.empty() ? "-" : cut(refusal.host),
                     refusal.port == 0 ? "" : fmt::format(":{}", refusal.port), cut(refusal.path));
}

class Suggester {
 public:
  explicit Suggester(std::span<const policy::Policy> policies) : policies_(policies) {}

  void consider(const wire::AuditEntry& refusal) {
    const std::optional<std::string> obstacle = take(refusal);
    if (!obstacle) return;
    std::string line = fmt::format("{}: {}", describe(refusal), *obstacle);
    if (!told_.insert(line).second) return;
    if (suggestion_.unfixable.size() < kMostRemarks) {
      suggestion_.unfixable.push_back(std::move(line));
    } else {
      ++suggestion_.unfixable_left_out;
    }
  }

  Suggestion finish() && {
    std::map<size_t, std::vector<SuggestedRule>> by_rank;
    for (const auto& [host, need] : needs_) by_rank[need.rank] = rules_for(host, need);
    for (auto& [rank, rules] : by_rank) {
      for (SuggestedRule& rule : rules) {
        if (suggestion_.rules.size() < kMostSuggestedRules) {
          suggestion_.rules.push_back(std::move(rule));
        } else {
          ++suggestion_.rules_left_out;
        }
      }
    }
    std::ranges::sort(suggestion_.rules, {}, &SuggestedRule::rule);
    return std::move(suggestion_);
  }

 private:
  using Obstacle = std::optional<std::string>;

  HostNeed& need_of(const std::string& host) { return needs_.try_emplace(host, HostNeed{needs_.size()}).first->second; }

  // Notes what a refusal needs, if it still needs anything, or says why no rule is suggested.
  Obstacle take(const wire::AuditEntry& refusal) {
    if (refusal.outcome != "unlisted" && refusal.outcome != "denied") return refusal.reason;
    const auto host = policy::canonical_host(refusal.host);
    if (!host) return take_address(refusal);
    if (refusal.protocol == "dns") return take_lookup(*host);
    const policy::Decision connection = policy::decide(policies_, *host, refusal.port);
    if (connection.verdict == Verdict::kDenied) return policy::explain(connection, policies_);
    if (refusal.port == 0 || refusal.port == policy::kDnsPort) return "no rule can open this port";
    if (!connection.allowed() && is_local_name(*host)) return "not a public name";
    if (!refusal.method.empty() || !refusal.path.empty()) return take_request(refusal, *host, connection);
    if (connection.allowed()) return std::nullopt;
    if (refusal.protocol != "tcp") {
      need_of(*host).ports[refusal.port].unseen_requests = true;
    } else if (refusal.port == kHttpPort || refusal.port == kHttpsPort) {
      return "neither HTTP nor TLS";
    } else {
      need_of(*host).ports[refusal.port].raw = true;
    }
    return std::nullopt;
  }

  Obstacle take_address(const wire::AuditEntry& refusal) const {
    const auto address = policy::IpAddress::parse(refusal.host);
    if (!address) return "not a host name";
    if (policy::decide(policies_, *address, refusal.port).allowed()) return std::nullopt;
    return "an address, not a host name";
  }

  Obstacle take_lookup(const std::string& host) {
    if (policy::allows_host(policies_, host)) return std::nullopt;
    if (open_web_ports(host).empty()) return policy::explain(policy::decide(policies_, host, kHttpsPort), policies_);
    if (is_local_name(host)) return "not a public name";
    need_of(host);
    return std::nullopt;
  }

  Obstacle take_request(const wire::AuditEntry& refusal, const std::string& host, const policy::Decision& connection) {
    const policy::Request request{host, refusal.port, refusal.method, policy::normalize_path(refusal.path)};
    if (policy::decide(policies_, request).allowed()) return std::nullopt;
    if (const policy::Decision denial = decide_if_listed(request); denial.verdict == Verdict::kDenied) {
      return policy::explain(denial, policies_);
    }
    if (!can_name_method(refusal.method)) return "no rule should name this method";
    if (!can_name_path(request.path)) return "no rule can name this path";
    if (connection.allowed() && !connection.by.rule->ca.empty()) {
      return fmt::format("add it by hand to {}, whose rule for the host has a ca", connection.by.policy->name);
    }
    need_of(host).ports[refusal.port].requests[refusal.method].insert(request.path.path);
    return std::nullopt;
  }

  // A `deny` of some requests shows only once the host is allowed.
  policy::Decision decide_if_listed(const policy::Request& request) {
    listed_.back().allow = {{.host = policy::HostPattern::parse(request.host), .ports = {request.port}}};
    return policy::decide(listed_, request);
  }

  std::vector<uint16_t> open_web_ports(const std::string& host) const {
    std::vector<uint16_t> ports{kHttpPort, kHttpsPort};
    std::erase_if(ports,
                  [&](uint16_t port) { return policy::decide(policies_, host, port).verdict == Verdict::kDenied; });
    return ports;
  }

  std::vector<SuggestedRule> rules_for(const std::string& host, const HostNeed& need) const {
    const auto pattern = policy::HostPattern::parse(host);
    if (need.ports.empty()) return {{{.host = pattern, .ports = open_web_ports(host)}, "only its name was seen"}};
    std::vector<SuggestedRule> rules;
    for (const auto& [port, seen] : need.ports) {
      policy::Rule rule{.host = pattern, .ports = {port}};
      // Rules for one host and port must agree on where it leads.
      if (const policy::Decision connection = policy::decide(policies_, host, port); connection.allowed()) {
        rule.upstream = connection.by.rule->upstream;
        rule.range = connection.by.rule->range;
      }
      if (!seen.requests.empty()) {
        add_request_rules(rule, seen.requests, rules);
      } else if (seen.unseen_requests) {
        rules.push_back({rule, "its requests were not seen"});
      } else {
        rule.protocol = policy::Protocol::kTcp;
        rules.push_back({rule, "raw TCP, which the gateway cannot inspect"});
      }
    }
    return rules;
  }

  static void add_request_rules(const policy::Rule& base, const std::map<std::string, Paths>& requests,
                                std::vector<SuggestedRule>& rules) {
    std::map<std::vector<std::string>, SuggestedRule> by_patterns;
    for (const auto& [method, paths] : requests) {
      SuggestedRule& suggested = by_patterns.try_emplace(patterns_for(paths), SuggestedRule{base}).first->second;
      suggested.rule.methods.push_back(method);
      if (paths.size() > kMostPathsOfRule) suggested.remark = "too many paths to list";
    }
    for (auto& [patterns, suggested] : by_patterns) {
      for (const std::string& pattern : patterns) suggested.rule.paths.push_back(policy::PathPattern::parse(pattern));
      rules.push_back(std::move(suggested));
    }
  }

  static std::vector<policy::Policy> with_one_more(std::span<const policy::Policy> policies) {
    std::vector<policy::Policy> all(policies.begin(), policies.end());
    all.emplace_back();
    return all;
  }

  std::span<const policy::Policy> policies_;
  std::vector<policy::Policy> listed_ = with_one_more(policies_);
  std::map<std::string, HostNeed> needs_;
  std::set<std::string> told_;
  Suggestion suggestion_;
};

}  // namespace

Suggestion suggest_rules(std::span<const wire::AuditEntry> refusals, std::span<const policy::Policy> policies) {
  Suggester suggester(policies);
  for (const wire::AuditEntry& refusal : refusals) suggester.consider(refusal);
  return std::move(suggester).finish();
}

}  // namespace space::planner
