#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/report/history_report.hpp"
#include "planner/run/control_plane.hpp"

// What `space show`, `space history` and `space fleet ls` print. They write nothing.
namespace space::planner {

// In the order in which it is printed.
struct View {
  std::vector<std::string> warnings;
  TableRows table;
  std::string text;
  SPACE_FIELDS(warnings, table, text)
};

// All resources, or the one with that address or id.
View view_resources(ControlPlane& control, const std::string& fleet, const std::optional<std::string>& address,
                    const Form& form);
// With no number the list, with one that revision, and with two the way from one to the other.
View view_history(Database& database, const std::string& fleet, const std::vector<int64_t>& numbers, const Form& form);
View view_fleets(const std::vector<FleetSummary>& fleets, const Form& form);

std::map<std::string, Output> masked(std::map<std::string, Output> outputs);

}  // namespace space::planner
