#include "planner/report/plan_claims.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::planner {

std::string AffectedClaims::text() const {
  // In the order of ClaimOutcome.
  constexpr std::array kOfOne{"keeps running", "loses its network, and ends at its time to live", "ends"};
  constexpr std::array kOfMany{"keep running", "lose their network, and end at their time to live", "end"};
  return fmt::format("its {} {}", claims_text(count), (count == 1 ? kOfOne : kOfMany).at(static_cast<size_t>(outcome)));
}

std::optional<AffectedClaims> claims_in(const Change& change, const Review& review) {
  const auto count_of = [&](const Record* pool) {
    return pool != nullptr && review.claims.contains(pool->id) ? review.claims.at(pool->id) : 0;
  };
  if (const int64_t count = count_of(change.retired); count > 0) {
    return AffectedClaims{count, review.destroys ? ClaimOutcome::kEnd : ClaimOutcome::kLoseNetwork};
  }
  if (const int64_t count = count_of(change.kept); count > 0) return AffectedClaims{count};
  return std::nullopt;
}

FollowingClaims following_claims(const Plan& plan, const Review& review) {
  FollowingClaims following;
  for (const Record* kept : plan.kept) {
    if (kept != nullptr && review.claims.contains(kept->id)) following[kept->address] = review.claims.at(kept->id);
  }
  return following;
}

int64_t poolless_claims_ending(const Plan& plan, const Review& review) {
  if (!review.destroys || plan.targeted) return 0;
  int64_t total = 0;
  for (const auto& [pool_id, count] : review.claims) {
    if (std::ranges::find(plan.state->records, pool_id, &Record::id) == plan.state->records.end()) total += count;
  }
  return total;
}

std::string claims_text(int64_t count) {
  return counted(static_cast<size_t>(count), "claimed sandbox", "claimed sandboxes");
}

}  // namespace space::planner
