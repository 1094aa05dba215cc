#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "planner/run/messages.hpp"
#include "server/runtime/caller.hpp"
#include "server/runtime/fleet_events.hpp"
#include "server/runtime/fleet_plane.hpp"

namespace space::server {

enum class RunType { kPlan, kDrift, kApply };

// A plan, a drift report or an apply that a client asks for. None of what it sends is trusted.
class FleetRun {
 public:
  // Checks the request. Throws "bad_request", "other_version" or "bad_manifest", none of which quotes a secret.
  FleetRun(RunType type, const std::string& fleet, std::string_view body, const Caller& caller);

  // Its last event is "end" or "needs", unless it throws. After a stop it leaves what an interrupted apply leaves.
  void carry_out(const Installation& installation, FleetEvents& events, const std::stop_token& stop) const;

 private:
  void check_request(const Caller& caller);
  void take_sensitive_values();
  planner::Wish wish() const;
  planner::Form form() const { return {request_.format, {.colour = request_.colour}}; }
  // These give the fields of the "end" event.
  Json::Members plan(FleetPlane& plane, FleetEvents& events) const;
  Json::Members drift(FleetPlane& plane, FleetEvents& events) const;
  Json::Members apply(const Installation& installation, FleetPlane& plane, FleetEvents& events,
                      const std::stop_token& stop) const;

  RunType type_;
  planner::RunRequest request_;
  planner::Manifest manifest_;
};

}  // namespace space::server
