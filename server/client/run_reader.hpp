#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "planner/run/apply.hpp"

namespace space::server {

// Turns the events of a run's replies back into the calls that the run made on the server.
class RunReader {
 public:
  // Only an apply has an applicant.
  RunReader(planner::Audience& audience, planner::Applicant* applicant) : audience_(&audience), applicant_(applicant) {}

  void read(std::string_view bytes);
  // Once a reply has ended: its "end" or "needs". Throws the run's error, or "unreachable" if it was cut short.
  Json finish();

  // A run that ends in "needs" comes again, so its plan is held back until something follows it, or until this call.
  // No later plan is shown.
  void show_plan();
  // Ends the watch, and gives how far the steps have come, if they are under way.
  std::optional<planner::Tally> leave_steps();

 private:
  void take(Json event);
  void take_step(const std::string& type, const Json& event);

  planner::Audience* audience_;
  planner::Applicant* applicant_;
  std::string unread_;
  std::optional<std::string> plan_;
  bool has_shown_plan_ = false;
  std::optional<planner::Tally> tally_;
  std::unique_ptr<planner::StepWatcher> watcher_;
  Json last_;
};

}  // namespace space::server
