#include "planner/fleet/reach.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "planner/fleet/port_comparison.hpp"

// On one port, the host patterns of both sides form a tree, with each below the wildcards that cover it. They cut all
// hosts into cells: those that match a pattern and none below it. No rule tells two hosts of a cell apart, so the
// pattern stands for them all.
namespace space::planner {
namespace {

using policy::Rule;

// Sorts each wildcard before all that it covers, since "*" comes before every letter of a host.
struct Cell {
  Cell(std::string_view text, uint16_t number) : port(number), dots(std::ranges::count(text, '.')), pattern(text) {}
  auto operator<=>(const Cell&) const = default;

  uint16_t port;
  ptrdiff_t dots;
  std::string_view pattern;  // empty for the rules of a range alone
};

std::vector<const Rule*> rules_in(const PolicySet& policies, std::vector<Rule> policy::Policy::* list) {
  std::vector<const Rule*> rules;
  for (const KnownPolicy* known : policies) {
    for (const Rule& rule : known->rules.*list) rules.push_back(&rule);
  }
  return rules;
}

std::set<Cell> cells_of(const PolicySet& policies) {
  std::set<Cell> cells;
  std::map<std::string_view, std::set<uint16_t>> ports_of_wildcard;
  for (const Rule* rule : rules_in(policies, &policy::Policy::allow)) {
    for (const uint16_t port : rule->ports) cells.emplace(rule->host.text(), port);
    if (rule->host.text().starts_with('*'))
      ports_of_wildcard[rule->host.text()].insert(rule->ports.begin(), rule->ports.end());
  }
  if (ports_of_wildcard.empty()) return cells;
  // A `deny` makes a cell only where it cuts into what a wildcard allows.
  for (const Rule* rule : rules_in(policies, &policy::Policy::deny)) {
    if (rule->host.empty()) continue;
    for (const std::string& wildcard : policy::wildcards_over(rule->host.text())) {
      const auto above = ports_of_wildcard.find(wildcard);
      if (above == ports_of_wildcard.end()) continue;
      for (const uint16_t port : above->second) {
        if (rule->ports.empty() || std::ranges::binary_search(rule->ports, port))
          cells.emplace(rule->host.text(), port);
      }
    }
  }
  return cells;
}

const Cell* parent_of(const Cell& cell, const std::set<Cell>& cells) {
  if (cell.pattern.empty()) return nullptr;
  for (const std::string& wildcard : policy::wildcards_over(cell.pattern)) {
    if (const auto found = cells.find({wildcard, cell.port}); found != cells.end()) return &*found;
  }
  return nullptr;
}

// Joins the cells that change in one direction. A parent must come before its children.
class Pieces {
 public:
  explicit Pieces(bool gains) : gains_(gains) {}

  void add(const Cell& cell, const Cell* parent, std::vector<Opening> openings, Budget& budget) {
    const auto above = pieces_of_.find(parent);
    if (openings.empty() && above == pieces_of_.end()) return;
    std::map<Passage, Opening*> own;
    for (Opening& opening : openings) own.emplace(opening.passage, &opening);
    std::vector<size_t>& joined = pieces_of_[&cell];
    if (above != pieces_of_.end()) {
      budget.spend(above->second.size() > 1 ? above->second.size() : 0);
      for (const size_t index : above->second) {
        if (own.erase(pieces_[index].passage) != 0) {
          joined.push_back(index);
        } else {
          pieces_[index].except.emplace_back(cell.pattern);
        }
      }
    }
    for (const auto& [passage, opening] : own) {
      joined.push_back(pieces_.size());
      const bool names_the_deny = !gains_ && !opening->denied_by.policy.empty();
      pieces_.push_back({.host = std::string(cell.pattern),
                         .passage = passage,
                         .rule = std::move(names_the_deny ? opening->denied_by : opening->allowed_by),
                         .was_denied_by = gains_ ? opening->denied_by.policy : "",
                         .ports = {cell.port}});
    }
  }

  // Pieces that differ in their port alone become one.
  std::vector<Reach> merged() && {
    std::map<Reach, std::vector<uint16_t>> ports;
    for (Reach& piece : pieces_) {
      const uint16_t port = piece.ports.front();
      piece.ports.clear();
      std::ranges::sort(piece.except);
      ports[std::move(piece)].push_back(port);
    }
    std::vector<Reach> all;
    all.reserve(ports.size());
    for (auto& [piece, numbers] : ports) all.emplace_back(piece).ports = std::move(numbers);
    return all;
  }

 private:
  bool gains_;
  std::vector<Reach> pieces_;
  std::map<const Cell*, std::vector<size_t>> pieces_of_;
};

ReachDifference compare_exactly(const PolicySet& before, const PolicySet& after, Budget& budget) {
  PolicySet both = before;
  both.insert(both.end(), after.begin(), after.end());
  const std::set<Cell> cells = cells_of(both);
  Pieces gained(true);
  Pieces lost(false);
  std::optional<PortComparison> gains;
  std::optional<PortComparison> losses;
  for (const Cell& cell : cells) {
    if (!gains || gains->port() != cell.port) {
      gains.emplace(after, before, cell.port, budget);
      losses.emplace(before, after, cell.port, budget);
    }
    if (cell.pattern.empty()) {
      gained.add(cell, nullptr, gains->by_address(), budget);
      lost.add(cell, nullptr, losses->by_address(), budget);
      continue;
    }
    const PortRules was(before, cell.pattern, cell.port);
    const PortRules now(after, cell.pattern, cell.port);
    const Cell* parent = parent_of(cell, cells);
    gained.add(cell, parent, gains->by_name(cell.pattern, now, was), budget);
    lost.add(cell, parent, losses->by_name(cell.pattern, was, now), budget);
  }
  return {std::move(gained).merged(), std::move(lost).merged()};
}

std::set<Rule> set_of(const PolicySet& policies, std::vector<Rule> policy::Policy::* list) {
  std::set<Rule> rules;
  for (const Rule* rule : rules_in(policies, list)) rules.insert(*rule);
  return rules;
}

// Each rule that is ours alone, or all of ours if what is the same may mean more here.
std::vector<Reach> rules_only_in(const PolicySet& ours, const PolicySet& theirs) {
  const std::set<Rule> their_rules = set_of(theirs, &policy::Policy::allow);
  const std::set<Rule> our_rules = set_of(ours, &policy::Policy::allow);
  const auto is_unseen_there = [&](const Rule& rule) {
    return rule.protocol != policy::Protocol::kHttp && !our_rules.contains(rule);
  };
  // A `deny` of some requests closes a whole port under a rule that does not see them.
  const bool frees = std::ranges::any_of(their_rules, is_unseen_there) ||
                     !std::ranges::includes(set_of(ours, &policy::Policy::deny), set_of(theirs, &policy::Policy::deny));
  std::vector<Reach> all;
  for (const KnownPolicy* known : ours) {
    for (const Rule& rule : known->rules.allow) {
      if (!frees && their_rules.contains(rule)) continue;
      for (const policy::PathPattern& path : paths_of(rule)) {
        all.push_back({.host = rule.host.text(),
                       .passage = passage_of(rule, path),
                       .rule = rule_at(*known, "allow", rule),
                       .ports = rule.ports,
                       .exact = false});
      }
    }
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace

std::set<Exposure> Reach::exposures() const {
  std::set<Exposure> found;
  const bool is_everywhere = host.empty() && passage.range.ends_with("/0");
  if (host == "*" || is_everywhere) found.insert(Exposure::kOpenInternet);
  if (passage.protocol == policy::Protocol::kTcp) found.insert(Exposure::kRawTcp);
  if (passage.protocol == policy::Protocol::kPassthrough) found.insert(Exposure::kPassthrough);
  if (!passage.range.empty() || !passage.also_ranges.empty()) found.insert(Exposure::kAddressRange);
  return found;
}

ReachDifference compare_reach(const PolicySet& before, const PolicySet& after, Budget& budget) {
  try {
    return compare_exactly(before, after, budget);
  } catch (const Budget::Spent&) {
    return {rules_only_in(after, before), rules_only_in(before, after)};
  }
}

}  // namespace space::planner
