#pragma once

#include <functional>
#include <optional>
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

// As Git::contains.
using Ancestry = std::function<std::optional<bool>(const std::string& commit, const std::string& ancestor)>;

std::vector<Notice> notices_for(const Plan& plan, const Origin& origin, const Precedent& precedent,
                                const Ancestry& ancestry);

}  // namespace space::planner
