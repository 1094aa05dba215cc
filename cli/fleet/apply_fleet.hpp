#pragma once

#include <string>

#include "cli/fleet/plan_request.hpp"
#include "planner/apply/apply.hpp"

// What `space apply` and `space destroy` share.
namespace space::cli {

struct ApplyOptions {
  PlanRequest plan;  // its path may name a saved plan
  bool auto_approve = false;
  int parallelism = planner::kDefaultParallelism;
  std::string lock_timeout = "0s";
};

// All but PATH and --destroy.
void declare_apply_options(Command& command, ApplyOptions& options);

// Locks, plans, asks and applies. Returns the exit code.
int apply_fleet(const ApplyOptions& options);

}  // namespace space::cli
