#pragma once

#include <map>
#include <set>
#include <string>

#include "planner/diff/plan.hpp"

namespace space::planner {

// What a plan is asked to do, beyond making the fleet match its manifest.
struct Intentions {
  std::set<providers::Address> untouched;  // recorded, and to be left exactly as they are
  std::set<providers::Address> replaced;
  std::map<providers::Address, std::string> restored;  // with the kept disk's id, or none for the newest
};

// Reads the options, and sets the plan's desired resources by them and by ignore_changes.
// Call it after make_moves(). Throws "not_found" and "bad_address".
Intentions find_intentions(Plan& plan, const Observed& observed, const providers::Registry& kinds,
                           const PlanOptions& options);

}  // namespace space::planner
