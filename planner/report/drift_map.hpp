#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "planner/report/drift_report.hpp"

namespace space::planner {

// What machines are made from is on their left, and all else that they use on their right.
enum class Column { kTemplates, kMachines, kPolicies };

// One resource, or many that are alike.
struct Box {
  Column column = Column::kMachines;
  std::string title;
  size_t resources = 0;
  size_t affected = 0;            // those with a finding
  size_t unseen = 0;              // those on a node that did not answer
  bool is_declared = false;       // the manifest has at least one of them
  std::optional<size_t> worst{};  // the place of its worst finding's group
};

struct Arrow {
  size_t from = 0;
  size_t to = 0;
  bool only_orders = false;  // depends_on
  auto operator<=>(const Arrow&) const = default;
};

// A fleet's graph, small enough to read: the instances of a block share a box, and a kind with too many blocks has
// them grouped by what they use, then by module, and at last all in one.
struct FleetMap {
  static constexpr size_t kMostBoxesOfAKind = 24;

  std::vector<Box> boxes;
  std::set<Arrow> arrows;
};

// Of all that the manifest, state or a node holds.
FleetMap map_fleet(const DriftReport& report, const std::vector<FindingGroup>& groups);
// An <svg> element, whose boxes link to "#finding-N". The page that holds it gives the colours.
std::string draw_svg(const FleetMap& map, const std::vector<FindingGroup>& groups);

}  // namespace space::planner
