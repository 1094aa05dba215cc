#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "planner/manifest/load.hpp"
#include "planner/run/proposal.hpp"

namespace space::cli {

// The flags that plan, apply and destroy share.
struct PlanRequest {
  std::string path = ".";
  planner::LoadOptions variables;
  planner::PlanOptions options;
  bool destroy = false;
  bool no_refresh = false;
  std::string format = "text";
  std::vector<std::string> fail_on;  // each with commas between its words
};

// All but --destroy. Leaves out what makes no sense if `request.destroy` is set already.
void declare_plan_options(Command& command, PlanRequest& request);

// Sorted. Throws "usage".
std::vector<planner::Gate> gates_of(const PlanRequest& request);

}  // namespace space::cli
