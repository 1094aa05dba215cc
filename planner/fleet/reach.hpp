#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "planner/fleet/budget.hpp"
#include "planner/fleet/policies.hpp"

namespace space::planner {

// Access that a reviewer must not overlook.
enum class Exposure { kOpenInternet, kRawTcp, kPassthrough, kAddressRange };
constexpr auto enum_names(Exposure /*unused*/) {
  return std::array{"open_internet", "raw_tcp", "passthrough", "address_range"};
}

// Some requests to a host, and what becomes of them.
struct Passage {
  std::string upstream;  // where they lead, if not to the host itself
  policy::Protocol protocol = policy::Protocol::kHttp;
  std::string ca;                        // in short
  std::vector<std::string> also_ranges;  // refused addresses that the host may resolve to all the same
  std::string range;                     // if set, only where they lead to an address that it opens
  std::vector<std::string> except_ranges;
  std::string credential;
  policy::CredentialForm as = policy::CredentialForm::kHeader;
  std::string path;  // empty for any
  std::vector<std::string> except_paths;
  std::vector<std::string> methods;  // with none, any; HEAD is listed apart from GET
  std::vector<std::string> except_methods;
  auto operator<=>(const Passage&) const = default;
};

// The hosts that match `host` and none of `except`, on these ports. With no host, the addresses of `passage.range`.
struct Reach {
  std::string host;
  std::vector<std::string> except;
  Passage passage;
  // For a gain, the rule that allows it. For a loss, the rule that denies it now, or else the one that allowed it.
  RuleAt rule;
  std::string was_denied_by;  // the policy, for a gain that a `deny` had stopped
  std::vector<uint16_t> ports;
  bool exact = true;  // if not, it is all that its rule allows, of which some or all may be no change
  auto operator<=>(const Reach&) const = default;

  std::set<Exposure> exposures() const;
};

struct ReachDifference {
  std::vector<Reach> gained;
  std::vector<Reach> lost;
};

// A request is in one of `gained` if it passes after, and before it did not, or led to another upstream, or was looked
// at more closely, or had not that authority or that credential. The same holds for `lost`, the other way round. Both
// are sorted, and exact while the budget lasts. After that they may say too much, but never too little.
ReachDifference compare_reach(const PolicySet& before, const PolicySet& after, Budget& budget);

}  // namespace space::planner
