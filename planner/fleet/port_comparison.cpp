#include "planner/fleet/port_comparison.hpp"

#include <algorithm>

namespace space::planner {
namespace {

using policy::AddressRange;
using policy::IpAddress;

// In comparisons.
constexpr size_t kCostOfOpening = 100;

std::set<AddressRange> denied_ranges(const PortRules& rules) {
  std::set<AddressRange> ranges;
  for (const policy::Policy& policy : rules.policies()) {
    for (const policy::Rule& rule : policy.deny) {
      if (rule.range) ranges.insert(*rule.range);
    }
  }
  return ranges;
}

}  // namespace

PortComparison::PortComparison(const PolicySet& ours, const PolicySet& theirs, uint16_t port, Budget& budget)
    : port_(port),
      budget_(&budget),
      our_addresses_(ours, "", port),
      their_addresses_(theirs, "", port),
      our_denied_(denied_ranges(our_addresses_)),
      their_denied_(denied_ranges(their_addresses_)),
      lifts_a_deny_(!std::ranges::includes(our_denied_, their_denied_)) {
  budget.spend(our_denied_.size() + their_denied_.size());
}

std::vector<Opening> PortComparison::by_address() {
  const auto ours = [&](const IpAddress& at) { return policy::decide(our_addresses_.policies(), at, port_); };
  const auto theirs = [&](const IpAddress& at) { return policy::decide(their_addresses_.policies(), at, port_); };
  const auto is_new = [&](const IpAddress& at) { return ours(at).allowed() && !theirs(at).allowed(); };
  std::vector<Opening> openings;
  if (our_addresses_.ranges().empty()) return openings;
  for (AddressSet& set : addresses_where(all_ranges(our_addresses_, their_addresses_), is_new, *budget_)) {
    Passage passage{
        .protocol = policy::Protocol::kTcp, .range = set.range.text(), .except_ranges = std::move(set.except)};
    openings.push_back(
        {std::move(passage), our_addresses_.at(ours(set.example)), their_addresses_.at(theirs(set.example))});
  }
  return openings;
}

std::vector<Opening> PortComparison::by_name(std::string_view host, const PortRules& ours, const PortRules& theirs) {
  std::vector<Opening> openings = requests_only_in(ours, &theirs, *budget_);
  if (!ours.connection().allowed() || !has_route_of(theirs, ours)) return openings;
  if (!lifts_a_deny_ && std::ranges::includes(theirs.ranges(), ours.ranges())) return openings;
  const std::vector<AddressSet>& sets = new_addresses(host, ours, theirs);
  if (sets.empty()) return openings;
  for (Opening& opening : requests_only_in(ours, nullptr, *budget_)) {
    budget_->spend(sets.size() * kCostOfOpening);
    opening.passage.also_ranges.clear();
    for (const AddressSet& set : sets) {
      opening.passage.range = set.range.text();
      opening.passage.except_ranges = set.except;
      const policy::Decision was = policy::decide(their_addresses_.policies(), set.example, port_);
      const bool by_range = was.verdict == policy::Verdict::kDenied && was.by.rule->range;
      opening.denied_by = by_range ? their_addresses_.at(was) : RuleAt();
      openings.push_back(opening);
    }
  }
  return openings;
}

PortComparison::Ranges PortComparison::all_ranges(const PortRules& ours, const PortRules& theirs) const {
  Ranges ranges = ours.ranges();
  ranges.merge(theirs.ranges());
  ranges.insert(our_denied_.begin(), our_denied_.end());
  ranges.insert(their_denied_.begin(), their_denied_.end());
  return ranges;
}

// Those to which the host may lead on our side alone.
const std::vector<AddressSet>& PortComparison::new_addresses(std::string_view host, const PortRules& ours,
                                                             const PortRules& theirs) {
  const auto leads_to = [&](const PortRules& rules, const Ranges& denied, const IpAddress& address) {
    return std::ranges::none_of(denied, [&](const AddressRange& range) { return range.contains(address); }) &&
           !policy::why_refused(rules.policies(), host, port_, address);
  };
  const auto is_new = [&](const IpAddress& address) {
    return leads_to(ours, our_denied_, address) && !leads_to(theirs, their_denied_, address);
  };
  const std::tuple key(ours.ranges(), theirs.ranges(), !ours.opener().upstream.empty());
  auto known = new_addresses_.find(key);
  if (known == new_addresses_.end()) {
    known = new_addresses_.emplace(key, addresses_where(all_ranges(ours, theirs), is_new, *budget_)).first;
  }
  return known->second;
}

}  // namespace space::planner
