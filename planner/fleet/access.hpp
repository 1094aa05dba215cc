#pragma once

#include <array>
#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/fleet/operators.hpp"
#include "planner/fleet/reach.hpp"

namespace space::planner {

// Sorted. They point into what a plan points into.
using Addresses = std::vector<const providers::Address*>;

enum class Direction { kGain, kLose };
constexpr auto enum_names(Direction /*unused*/) { return std::array{"gain", "lose"}; }

// What some sandboxes, pools and builds all gain or lose through one policy.
struct AccessChange {
  Direction direction = Direction::kGain;
  std::vector<Reach> reach;  // never empty, and each has the same policy and the same exposures
  bool cut_off = false;      // they stay, with no policy at all
  Addresses addresses;
};

// A limit that is raised or lowered for some that have a network before and after.
struct LimitChange {
  Direction direction = Direction::kGain;
  std::string limit;  // its key in a policy's `limits`
  Json before;        // as that key's canonical value, or null for none
  Json after;
  Addresses addresses;
};

// In each list the gains are first, those with exposures before the others, and then the first address decides.
struct AccessChanges {
  std::vector<AccessChange> reach;
  std::vector<LimitChange> limits;
};

AccessChanges access_changes(const Plan& plan, const Operators& operators, Budget& budget);

}  // namespace space::planner
