#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "planner/fleet/policies.hpp"

namespace space::planner {

// The hosts that match `host` and none of `except`, on these ports.
struct Reach {
  std::string host;
  std::vector<std::string> except;
  std::string upstream;  // where they lead, if not to themselves
  // For a gain, the rule that allows it. For a loss, the rule that denies it now, or else the one that allowed it.
  RuleAt rule;
  std::string was_denied_by;  // the policy, for a gain that a `deny` had stopped
  std::vector<uint16_t> ports;
  auto operator<=>(const Reach&) const = default;
};

struct ReachDifference {
  std::vector<Reach> gained;
  std::vector<Reach> lost;
};

// Exact: a request is in one of `gained` if it passes after, and before it did not, or led to another upstream.
// The same holds for `lost`, the other way round. Both are sorted.
ReachDifference compare_reach(const PolicySet& before, const PolicySet& after);

}  // namespace space::planner
