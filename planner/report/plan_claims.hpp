#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "planner/diff/plan.hpp"
#include "planner/fleet/review.hpp"

// What a plan does to claimed sandboxes, and the words for that.
namespace space::planner {

enum class ClaimOutcome { kKeepRunning, kLoseNetwork, kEnd };
constexpr auto enum_names(ClaimOutcome /*unused*/) { return std::array{"keep_running", "lose_network", "end"}; }

struct AffectedClaims {
  int64_t count = 0;
  ClaimOutcome outcome = ClaimOutcome::kKeepRunning;
  SPACE_FIELDS(count, outcome)

  // "its 12 claimed sandboxes keep running"
  std::string text() const;
};

// Nothing unless the change is to a pool that has claims.
std::optional<AffectedClaims> claims_in(const Change& change, const Review& review);

// How many claims each pool that stays has. They gain and lose what it does.
using FollowingClaims = std::map<providers::Address, int64_t>;
FollowingClaims following_claims(const Plan& plan, const Review& review);

// Those that a destroy ends, of pools that were removed earlier.
int64_t poolless_claims_ending(const Plan& plan, const Review& review);

// "12 claimed sandboxes"
std::string claims_text(int64_t count);

}  // namespace space::planner
