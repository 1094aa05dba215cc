#pragma once

#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/history/revisions.hpp"

namespace space::planner {

// What a plan says before all else, since it may be the wrong plan altogether.
struct Notice {
  std::string code;  // "new_fleet", "other_folder", "behind" or "maybe_behind"
  std::string message;
  SPACE_FIELDS(code, message)

  bool is_behind() const { return code == "behind" || code == "maybe_behind"; }
};

std::vector<Notice> notices_for(const Plan& plan, const Origin& origin, const Precedent& precedent,
                                const Checkout& checkout);

}  // namespace space::planner
