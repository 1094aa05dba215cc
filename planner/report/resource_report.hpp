#pragma once

#include <string>

#include "planner/diff/observed.hpp"
#include "planner/report/style.hpp"

// One resource in full, for `space show`.
namespace space::planner {

std::string resource_text(const Record& record, const Observed& observed, Style style);
Json resource_json(const Record& record, const Observed& observed);

}  // namespace space::planner
