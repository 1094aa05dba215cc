#pragma once

#include <exception>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "planner/run/messages.hpp"
#include "server/runtime/fleet_events.hpp"
#include "server/runtime/fleet_plane.hpp"

namespace space::server {

// Ends a run that has changed nothing, and cannot go on without more from its client.
class Pause : public std::exception {
 public:
  explicit Pause(planner::Needs needs) : needs_(std::move(needs)) {}
  const planner::Needs& needs() const { return needs_; }

 private:
  planner::Needs needs_;
};

// Answers for a client, from its request alone: never from this machine's variables and files.
class FleetApplicant final : public planner::Applicant {
 public:
  FleetApplicant(const Installation& installation, FleetPlane& plane, std::string fleet,
                 const planner::RunRequest& request, FleetEvents& events, std::stop_token stop);

  // Throws a Pause unless the request has all that the later calls ask for.
  void prepare(const planner::Proposal& proposal, const std::vector<planner::Step>& steps) override;
  std::vector<planner::Sourced> read_sources(const std::vector<planner::LocalSource>& sources,
                                             const planner::OperatorFile& file) override;
  std::stop_token begin_work() override { return stop_; }
  std::unique_ptr<planner::StepWatcher> watch(const std::vector<planner::StepLabel>& steps) override {
    return events_->watch(steps);
  }
  Json secrets_of(const providers::Resource& resource) override;

 private:
  const planner::SuppliedSource* supplied(const planner::LocalSource& source) const;

  const Installation* installation_;
  FleetPlane* plane_;
  std::string fleet_;
  const planner::RunRequest* request_;
  FleetEvents* events_;
  std::stop_token stop_;
  std::multimap<std::string, const planner::SuppliedSource*> sources_;  // by name
};

}  // namespace space::server
