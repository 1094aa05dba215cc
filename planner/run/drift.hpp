#pragma once

#include "planner/run/control_plane.hpp"

namespace space::planner {

// All of `space drift`, for a state that was just read. It writes nothing, and returns the exit code.
int run_drift(ControlPlane& control, const Manifest& manifest, const FleetState& state, const Form& form,
              Audience& audience);

}  // namespace space::planner
