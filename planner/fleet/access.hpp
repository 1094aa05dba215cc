#pragma once

#include <array>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/fleet/reach.hpp"

namespace space::planner {

// Sorted. They point into what a plan points into.
using Addresses = std::vector<const providers::Address*>;

enum class Direction { kGain, kLose };
constexpr auto enum_names(Direction /*unused*/) { return std::array{"gain", "lose"}; }

// What some sandboxes, pools and builds all gain or lose through one policy.
struct AccessChange {
  Direction direction = Direction::kGain;
  std::vector<Reach> reach;  // never empty, and each names the same policy
  bool cut_off = false;      // they stay, with no policy at all
  Addresses addresses;
};

// Gains first, and each direction in the order of its first address.
std::vector<AccessChange> access_changes(const Plan& plan);

}  // namespace space::planner
