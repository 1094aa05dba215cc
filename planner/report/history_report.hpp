#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/history/comparison.hpp"
#include "planner/report/style.hpp"

// What `space history` and `space fleet ls` show.
namespace space::planner {

// The first row is the heading.
using TableRows = std::vector<std::vector<std::string>>;

TableRows revision_rows(const std::vector<Revision>& revisions);
Json revision_json(const Revision& revision);
std::string revision_text(const Revision& revision, const std::optional<RecordedPlan>& plan);

std::string comparison_text(const Comparison& comparison, Style style);
Json comparison_json(const Comparison& comparison);

TableRows fleet_rows(const std::vector<FleetSummary>& fleets);
Json fleet_json(const FleetSummary& fleet);

}  // namespace space::planner
