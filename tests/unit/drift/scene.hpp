#pragma once

#include <string>
#include <string_view>

#include "planner/manifest/load.hpp"
#include "planner/report/drift_report.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

// A fleet that was applied to one node, for a test to tamper with.
class Scene {
 public:
  // A manifest gets its version and name, and a template called tiny.
  explicit Scene(std::string_view applied, const planner::LoadOptions& options = {});

  // The manifest moves on.
  void edit(std::string_view text, const planner::LoadOptions& options = {});
  wire::NodeReport& node() { return observed.reports.at("local"); }
  wire::ResourceReport& on_node(std::string_view address);
  void silence_node();
  // It points into the scene.
  planner::DriftReport report();

  planner::Manifest manifest;
  planner::FleetState state;
  planner::Observed observed;

 private:
  TemporaryFolder folder_;
  planner::Drift drift_;
};

size_t occurrences(std::string_view text, std::string_view part);

}  // namespace space::test
