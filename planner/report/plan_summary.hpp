#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/report/plan_report.hpp"

// The sentences that stand around a plan's entries. They are printable.
namespace space::planner {

struct Remark {
  std::string_view label;  // such as "Warning"
  Colour colour = Colour::kBold;
  std::string text;
};

// Names the fleet, the commit, the revision and the installation.
std::string plan_heading(const Plan& plan, const PlanContext& context);
// Checks, capacity and warnings.
std::vector<Remark> closing_remarks(const PlanContext& context);
// "Plan: 1 to create, ... Access widens." It holds no user's text.
std::string verdict_text(const Plan& plan, const Review& review);

constexpr std::string_view kMovedAdvice =
    "If these were only renamed, add this to the manifest, and nothing is destroyed:";

}  // namespace space::planner
