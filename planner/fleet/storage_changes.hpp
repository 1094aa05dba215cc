#pragma once

#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/fleet/access.hpp"

namespace space::planner {

// A change that sends stored data to a new place, or lets another key open it. Each widens access.
struct StorageChange {
  std::string attribute;  // "place", "ca" or "cache" of a store or a key; "store" or "key" of those that use one
  std::string before;     // empty for none
  std::string after;
  Addresses addresses;
};

// In the order of their first addresses.
std::vector<StorageChange> storage_changes(const Plan& plan);

}  // namespace space::planner
