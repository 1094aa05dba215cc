#include <algorithm>
#include <map>
#include <optional>

#include "support/policy/matcher.hpp"

namespace space::policy {
namespace {

constexpr size_t kMostConflicts = 100;

bool share_a_port(const Rule& first, const Rule& second) {
  return std::ranges::find_first_of(first.ports, second.ports) != first.ports.end();
}

bool share_a_request(const Rule& first, const Rule& second) {
  const auto lists_one_of = [](const Rule& rule, const Rule& other) {
    return std::ranges::any_of(other.methods, [&](const std::string& method) { return lists_method(rule, method); });
  };
  if (!first.methods.empty() && !lists_one_of(first, second) && !lists_one_of(second, first)) return false;
  if (first.paths.empty() || second.paths.empty()) return true;
  const auto overlap = [](const PathPattern& one, const PathPattern& other) { return one.overlaps(other); };
  return std::ranges::find_first_of(first.paths, second.paths, overlap) != first.paths.end();
}

// A range holds for a whole connection, so the other rule's requests would get there too.
bool lends_its_range(const Rule& rule, const Rule& other) {
  return rule.range && rule.range != other.range && tells_requests_apart(rule) &&
         (rule.methods != other.methods || rule.paths != other.paths);
}

// Their hosts overlap.
std::optional<Conflict::Over> disagreement(const Rule& first, const Rule& second) {
  if (!share_a_port(first, second)) return std::nullopt;
  if (first.upstream != second.upstream) return Conflict::Over::kUpstream;
  if (first.protocol != second.protocol) return Conflict::Over::kProtocol;
  if (first.ca != second.ca) return Conflict::Over::kCa;
  if (lends_its_range(first, second) || lends_its_range(second, first)) return Conflict::Over::kRange;
  const bool differ = first.credential != second.credential || first.as != second.as;
  if (differ && !first.credential.empty() && !second.credential.empty() && share_a_request(first, second)) {
    return Conflict::Over::kCredential;
  }
  return std::nullopt;
}

void compare(const Match& match, std::span<const Match> others, std::vector<Conflict>& conflicts) {
  for (const Match& other : others) {
    if (conflicts.size() == kMostConflicts) return;
    const auto over = disagreement(*other.rule, *match.rule);
    if (!over) continue;
    const bool leads = other.rule->upstream.empty() && !match.rule->upstream.empty();
    conflicts.push_back({leads ? match : other, leads ? other : match, *over});
  }
}

}  // namespace

std::vector<Conflict> find_conflicts(std::span<const Policy> policies) {
  std::map<std::string_view, std::vector<Match>> by_host;
  for (const Policy& policy : policies) {
    for (const Rule& rule : policy.allow) {
      if (!rule.host.empty()) by_host[rule.host.text()].push_back({&policy, &rule});
    }
  }
  std::vector<Conflict> conflicts;
  for (const auto& [host, matches] : by_host) {
    for (size_t index = 0; index < matches.size(); ++index) {
      compare(matches[index], std::span(matches).first(index), conflicts);
    }
    for (const std::string& wildcard : wildcards_over(host)) {
      const auto above = by_host.find(wildcard);
      if (above == by_host.end()) continue;
      for (const Match& match : matches) compare(match, above->second, conflicts);
    }
  }
  return conflicts;
}

}  // namespace space::policy
