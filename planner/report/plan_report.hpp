#pragma once

#include <string>
#include <vector>

#include "planner/diff/plan.hpp"
#include "planner/fleet/review.hpp"
#include "planner/report/style.hpp"

namespace space::planner {

struct Warning {
  std::string code;
  std::string message;
  SPACE_FIELDS(code, message)
};

// What a plan says besides its changes.
struct PlanContext {
  std::string installation;  // its name
  std::vector<Warning> warnings;
  std::vector<Warning> notices;  // what a reviewer must read before the changes
  std::string commit;            // in full, or empty outside git
  bool dirty = false;            // the files differ from that commit
  Review review;
};

// `accelerators` has the accelerator of each node that runs the fleet, by the node's name.
std::vector<Warning> plan_warnings(const Plan& plan, const Observed& observed,
                                   const std::map<std::string, std::string>& accelerators);

std::string plan_text(const Plan& plan, const PlanContext& context, Style style);
// For a pull request's comment: under 65,536 bytes, however large the plan.
std::string plan_markdown(const Plan& plan, const PlanContext& context);
Json plan_json(const Plan& plan, const PlanContext& context);

// How each report on a fleet starts: "Fleet ci at revision 4, on <installation>", and the same in JSON.
std::string heading_text(const FleetState& state, const std::string& installation);
Json heading_json(const FleetState& state, const std::string& installation);

}  // namespace space::planner
