#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/apply/apply.hpp"
#include "planner/apply/companions.hpp"

namespace space::planner {

// What each step sends, and what state must say before and after. It does no I/O of its own.
class Attempts {
 public:
  // Gives each new resource its id.
  Attempts(const Plan& plan, const std::vector<Step>& steps, const ApplySetup& setup);

  const std::string& node_of(const Step& step) const;
  // Throws if the provider does.
  wire::Goal goal(const Step& step) const;
  // The row to commit before the goal is sent.
  Record intent(const Step& step) const;
  void record_success(const Step& step, StateChange& change) const;
  void record_failure(const Step& step, const wire::Failure& failure, StateChange& change) const;

 private:
  const std::string& id_of(const Step& step) const;
  int64_t generation_of(const Step& step) const;
  const std::string& id_used_by(const providers::Resource& user, const providers::Address& used) const;
  std::vector<std::string> ids_used_by(const providers::Resource& resource) const;

  void set_lifecycle(const Step& step, Record& record) const;

  const Plan* plan_;
  const ApplySetup* setup_;
  Companions companions_;
  std::vector<std::string> ids_;  // for each desired resource
};

}  // namespace space::planner
