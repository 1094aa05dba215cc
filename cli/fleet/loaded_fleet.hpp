#pragma once

#include "cli/fleet/plan_request.hpp"
#include "cli/fleet/secret_guard.hpp"
#include "planner/history/local_files.hpp"
#include "server/client/remote_fleet.hpp"

namespace space::cli {

// A fleet as its folder has it now. It needs no installation.
struct LoadedFleet {
  explicit LoadedFleet(const PlanRequest& request);

  // These two point into this.
  planner::Wish wish(const PlanRequest& request);
  server::RemoteFleet::Admit admit();

  planner::Checkout checkout;
  planner::NotedSources sources;
  SecretGuard guard;
  planner::Manifest manifest;
};

}  // namespace space::cli
