#pragma once

#include <future>
#include <memory>
#include <string>

#include "cli/fleet/control_plane.hpp"

namespace space::cli {

// Takes a plan's snapshot in the background while the manifest loads, which halves the time of a large plan. It goes by
// a guess at the fleet's name, and starts no service, so a wrong guess or a wrong manifest costs only time.
class HeadStart {
 public:
  struct Result {
    std::unique_ptr<ControlPlane> control;
    planner::Snapshot snapshot;
  };

  HeadStart(const fs::path& fleet, bool refresh);

  // Does the work now if the guess was wrong, or a service must start first. Call it once.
  Result finish(const std::string& fleet);

 private:
  bool refresh_;
  std::string guess_;
  std::future<Result> ahead_;
};

}  // namespace space::cli
