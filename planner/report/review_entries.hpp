#pragma once

#include <string>

#include "planner/fleet/review.hpp"
#include "planner/report/entry.hpp"
#include "planner/report/review_access.hpp"

// The words for a review.
namespace space::planner {

// The changed checks that weaken, or all the others.
Entries check_change_entries(const Review& review, bool weakening);
Entries failed_check_entries(const Review& review);

// "3 passed, 1 failed." Empty with no checks.
std::string checks_text(const Review& review);
// "27 of 32 CPUs (+8), ...". Empty if the fleet needs nothing, before and after.
std::string capacity_text(const Capacity& capacity);

}  // namespace space::planner
