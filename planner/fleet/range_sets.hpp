#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "planner/fleet/budget.hpp"
#include "support/policy/address.hpp"

namespace space::planner {

// The addresses that a rule for `range` would open, but for those in `except`.
struct AddressSet {
  policy::AddressRange range;
  std::vector<std::string> except;
  policy::IpAddress example;
};

// All the addresses of which `holds` is true. It may tell two apart only by which of `named`, and which of the refused
// ranges, they are in.
std::vector<AddressSet> addresses_where(const std::set<policy::AddressRange>& named,
                                        const std::function<bool(const policy::IpAddress&)>& holds, Budget& budget);

}  // namespace space::planner
