#pragma once

#include <cstdint>
#include <string>

#include "cli/fleet/control_plane.hpp"

namespace space::cli {

// A change to state that no plan leads to. It holds the fleet's lock while it lives.
class StateEdit {
 public:
  // `lock_timeout` is the flag's text.
  StateEdit(ControlPlane& control, const std::string& fleet, const std::string& lock_timeout);

  // As it was once the lock was taken.
  const planner::FleetState& state() const { return state_; }
  // Writes the change as a revision, and returns that revision's number.
  int64_t commit(const std::string& command, const planner::StateChange& change);

 private:
  planner::LockedFleet locked_;
  planner::FleetState state_;
};

}  // namespace space::cli
