#pragma once

#include "cli/fleet/plan_request.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "planner/history/local_files.hpp"

namespace space::cli {

// A fleet as its folder has it now. It needs no installation.
struct LoadedFleet {
  explicit LoadedFleet(const PlanRequest& request);

  // It points into this.
  planner::Wish wish(const PlanRequest& request) const;

  planner::Checkout checkout;
  planner::NotedSources sources;
  SecretGuard guard;
  planner::Manifest manifest;
};

}  // namespace space::cli
