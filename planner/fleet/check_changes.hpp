#pragma once

#include <array>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/manifest/manifest.hpp"

namespace space::planner {

enum class CheckAction { kAdd, kChange, kRemove, kMoveOut };
constexpr auto enum_names(CheckAction /*unused*/) { return std::array{"add", "change", "remove", "move_out"}; }

// With kMoveOut the check stays as it is, and a `moved` takes a resource out of its `from`.
struct CheckChange {
  CheckAction action = CheckAction::kAdd;
  const Check* before = nullptr;
  const Check* after = nullptr;  // of the same name
  bool weakens = false;          // the new checks, whatever their names, no longer promise all that `before` did

  const std::string& name() const { return (after != nullptr ? after : before)->name; }
};

// From the applied checks to the manifest's, sorted by name.
std::vector<CheckChange> check_changes(const Plan& plan, const Manifest& manifest);

}  // namespace space::planner
