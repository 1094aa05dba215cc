#pragma once

#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "planner/fleet/passages.hpp"
#include "planner/fleet/range_sets.hpp"

namespace space::planner {

// What passes on one port under our policies, and not under theirs. It points into both.
class PortComparison {
 public:
  PortComparison(const PolicySet& ours, const PolicySet& theirs, uint16_t port, Budget& budget);

  uint16_t port() const { return port_; }

  // Raw TCP to addresses.
  std::vector<Opening> by_address();
  // Requests to a host, and the addresses to which it may lead. The rules are those for that host.
  std::vector<Opening> by_name(std::string_view host, const PortRules& ours, const PortRules& theirs);

 private:
  using Ranges = std::set<policy::AddressRange>;

  Ranges all_ranges(const PortRules& ours, const PortRules& theirs) const;
  const std::vector<AddressSet>& new_addresses(std::string_view host, const PortRules& ours, const PortRules& theirs);

  uint16_t port_;
  Budget* budget_;
  PortRules our_addresses_;
  PortRules their_addresses_;
  Ranges our_denied_;
  Ranges their_denied_;
  bool lifts_a_deny_;
  // By a host's ranges on each side, and whether it has an upstream.
  std::map<std::tuple<Ranges, Ranges, bool>, std::vector<AddressSet>> new_addresses_;
};

}  // namespace space::planner
