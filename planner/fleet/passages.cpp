#include "planner/fleet/passages.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "planner/fleet/path_sets.hpp"
#include "providers/egress/authorities.hpp"

namespace space::planner {
namespace {

using policy::Match;
using policy::PathPattern;
using policy::Protocol;
using policy::Rule;
using Patterns = std::vector<const PathPattern*>;

// Of copying or indexing a path, in comparisons.
constexpr size_t kCostOfCopy = 10;

// Each path of some rules, by its text, with the first rule that has it.
using PathIndex = std::map<std::string_view, std::pair<const PathPattern*, Match>>;

template <typename Predicate>
PathIndex index_of(const std::vector<Match>& matches, Predicate counts) {
  PathIndex index;
  for (const Match& match : matches) {
    if (!counts(*match.rule)) continue;
    for (const PathPattern& path : paths_of(*match.rule)) index.try_emplace(path.text(), &path, match);
  }
  return index;
}

PathIndex index_of(const std::vector<Match>& matches) {
  return index_of(matches, [](const Rule&) { return true; });
}

std::string path_or_any(std::string path) { return path == "/**" ? "" : std::move(path); }

// Compares two sides, for one method.
class MethodComparison {
 public:
  MethodComparison(const PortRules& ours, const PortRules* theirs, std::string_view method, Budget& budget)
      : ours_(&ours), theirs_(theirs), method_(method), budget_(&budget), denied_(index_of(ours.denying(method))) {
    for (const policy::AddressRange& range : ours.ranges()) also_ranges_.push_back(range.text());
    if (theirs == nullptr) return;
    lifted_ = index_of(theirs->denying(method));
    std::erase_if(lifted_, [&](const auto& entry) { return denied_.contains(entry.first); });
    if (const auto whole = lifted_.find("/**"); whole != lifted_.end()) {
      denied_by_ = theirs->at(whole->second.second, "deny");
    } else if (theirs->connection().verdict == policy::Verdict::kDenied) {
      denied_by_ = theirs->at(theirs->connection());
    } else if (has_route_of(*theirs, ours)) {
      their_rules_ = theirs->allowing(method);
    }
  }

  std::vector<Opening> openings() && {
    for (const Match& match : ours_->allowing(method_)) {
      for (const PathPattern& path : paths_of(*match.rule)) compare(match, path);
    }
    return std::move(openings_);
  }

 private:
  // What the other side allows already: with this very credential, if the rule has one.
  const PathIndex& theirs_for(const Rule& rule) {
    const auto [entry, is_new] = allowed_.try_emplace({rule.credential, rule.as});
    if (is_new) {
      budget_->spend(rule.credential.empty() ? 0 : their_rules_.size());
      entry->second = index_of(their_rules_, [&](const Rule& other) {
        return rule.credential.empty() || (other.credential == rule.credential && other.as == rule.as);
      });
    }
    return entry->second;
  }

  Patterns denied_within(std::string_view paths) {
    budget_->spend(denied_.size());
    Patterns within;
    for (const auto& [text, entry] : denied_) {
      if (common_paths(paths, text)) within.push_back(entry.first);
    }
    return within;
  }

  void compare(const Match& match, const PathPattern& path) {
    const PathIndex& theirs = theirs_for(*match.rule);
    Patterns reached;
    if (!theirs.contains(path.text()) && !theirs.contains("/**")) {
      budget_->spend(theirs.size());
      for (const auto& [text, entry] : theirs) {
        if (path.overlaps(*entry.first)) reached.push_back(entry.first);
      }
      add(match, path, path.text(), reached, denied_by_);
      if (reached.empty()) return;
    }
    budget_->spend(lifted_.size());
    for (const auto& [text, entry] : lifted_) {
      if (const auto common = common_paths(path.text(), text))
        add(match, path, *common, {}, theirs_->at(entry.second, "deny"));
    }
  }

  // `paths` are some or all of the rule's `path`.
  void add(const Match& match, const PathPattern& path, const std::string& paths, const Patterns& reached,
           const RuleAt& denied_by) {
    const Patterns denied = denied_within(paths);
    if (!has_path_outside(paths, reached, denied)) return;
    std::set<std::string> except;
    for (const Patterns* patterns : {&reached, &denied}) {
      for (const PathPattern* pattern : *patterns) except.insert(pattern->text());
    }
    budget_->spend((except.size() + also_ranges_.size()) * kCostOfCopy);
    Passage passage = passage_of(*match.rule, path);
    passage.path = path_or_any(paths);
    passage.except_paths.assign(except.begin(), except.end());
    passage.methods.clear();
    passage.also_ranges = also_ranges_;
    openings_.push_back({std::move(passage), ours_->at(match, "allow"), denied_by});
  }

  const PortRules* ours_;
  const PortRules* theirs_;
  std::string_view method_;
  Budget* budget_;
  std::vector<std::string> also_ranges_;
  PathIndex denied_;
  PathIndex lifted_;  // denied on the other side alone
  RuleAt denied_by_;  // if the other side denies every path
  std::vector<Match> their_rules_;
  std::map<std::pair<std::string_view, policy::CredentialForm>, PathIndex> allowed_;
  std::vector<Opening> openings_;
};

}  // namespace

bool has_route_of(const PortRules& theirs, const PortRules& ours) {
  if (!theirs.connection().allowed()) return false;
  const Rule& their = theirs.opener();
  const Rule& our = ours.opener();
  // Each protocol lets through all that the ones before it do.
  return their.upstream == our.upstream && their.protocol >= our.protocol &&
         (their.protocol != Protocol::kHttp || providers::are_among(our.ca, their.ca));
}

std::vector<Opening> requests_only_in(const PortRules& ours, const PortRules* theirs, Budget& budget) {
  if (!ours.connection().allowed()) return {};
  std::set<std::string> methods{std::string(kOtherMethod)};
  ours.add_methods(methods);
  if (theirs != nullptr) theirs->add_methods(methods);
  budget.spend(methods.size() * (ours.count_paths() + (theirs != nullptr ? theirs->count_paths() : 0)) * kCostOfCopy);

  // Openings that differ in their method alone become one.
  std::map<Passage, std::pair<Opening, std::set<std::string>>> joined;
  for (const std::string& method : methods) {
    for (Opening& opening : MethodComparison(ours, theirs, method, budget).openings()) {
      const auto [entry, is_new] = joined.try_emplace(opening.passage);
      if (is_new) entry->second.first = std::move(opening);
      entry->second.second.insert(method);
    }
  }
  std::vector<Opening> openings;
  for (auto& [passage, entry] : joined) {
    auto& [opening, its_methods] = entry;
    if (its_methods.contains(std::string(kOtherMethod))) {
      std::ranges::set_difference(methods, its_methods, std::back_inserter(opening.passage.except_methods));
    } else {
      opening.passage.methods.assign(its_methods.begin(), its_methods.end());
    }
    openings.push_back(std::move(opening));
  }
  return openings;
}

Passage passage_of(const Rule& rule, const PathPattern& path) {
  Passage passage{.upstream = rule.upstream,
                  .protocol = rule.protocol,
                  .ca = providers::short_form_of_authorities(rule.ca),
                  .credential = rule.credential,
                  .as = rule.as,
                  .path = path_or_any(path.text()),
                  .methods = rule.methods};
  if (std::ranges::count(rule.methods, "GET") != 0) passage.methods.emplace_back("HEAD");
  std::ranges::sort(passage.methods);
  if (rule.range && rule.host.empty()) passage.range = rule.range->text();
  if (rule.range && !rule.host.empty()) passage.also_ranges = {rule.range->text()};
  return passage;
}

}  // namespace space::planner
