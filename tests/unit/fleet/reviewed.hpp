#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/manifest/load.hpp"
#include "planner/report/plan_report.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

using Lines = std::vector<std::string>;

// Loads text whose lines all have the indent of its first. It gets its version, its name and a template called tiny.
planner::Manifest manifest_of(std::string_view text, const planner::LoadOptions& options = {});

// The plan from one manifest, applied in full on a node that has it all, to another.
class Reviewed {
 public:
  Reviewed(const planner::Manifest& before, planner::Manifest after);
  Reviewed(std::string_view before, std::string_view after) : Reviewed(manifest_of(before), manifest_of(after)) {}
  Reviewed(const Reviewed&) = delete;
  Reviewed& operator=(const Reviewed&) = delete;
  ~Reviewed() = default;

  wire::NodeReport& node() { return observed.reports.at("local"); }
  // Call it after changing the node or the state.
  void plan_again(const planner::PlanOptions& options = {});

  const planner::Review& review() const { return context.review; }
  bool widens() const { return review().widens(); }
  // Such as "sandbox.dev gain *.a.test:80,443 except b.a.test", for each destination of each group.
  Lines access() const;
  std::string text() const { return planner::plan_text(plan, context, {}); }
  std::string markdown() const { return planner::plan_markdown(plan, context); }
  Json json() const { return planner::plan_json(plan, context); }

  planner::Manifest manifest;
  planner::FleetState state;
  planner::Observed observed;
  planner::Plan plan;
  planner::PlanContext context{.installation = "the test bench"};
};

}  // namespace space::test
