#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "planner/apply/apply.hpp"
#include "planner/run/proposal.hpp"
#include "planner/run/steps.hpp"

namespace space::planner {

constexpr int kMostParallelism = 100'000;

// Whoever asks for an apply, with what only their machine has. The calls come in this order.
class Applicant {
 public:
  virtual ~Applicant() = default;

  // Comes once the plan has been shown and nothing forbids it, also with no changes. It may throw.
  virtual void prepare(const Proposal& /*proposal*/, const std::vector<Step>& /*steps*/) {}
  // Comes if there are changes, and they were not approved beforehand. Throws unless they may be made.
  virtual void approve() { throw Error("not_approved", "there is nobody to ask for approval, so nothing was changed"); }
  // As ReadSources.
  virtual std::vector<Sourced> read_sources(const std::vector<LocalSource>& sources, const OperatorFile& file) = 0;
  // From here on there is something to record. The token asks to stop.
  virtual std::stop_token begin_work() = 0;
  virtual std::unique_ptr<StepWatcher> watch(const std::vector<StepLabel>& steps) = 0;
  // As Provider::secrets().
  virtual Json secrets_of(const providers::Resource& resource) = 0;
};

struct ApplyTerms {
  Form form;
  std::vector<Gate> gates;
  int parallelism = kDefaultParallelism;
  LockWait lock_wait;
  bool approved = false;
  bool saved_plan = false;
};

// All of `space apply` and `space destroy`, from the lock to the last word. Returns the exit code.
int run_apply(ControlPlane& control, const Wish& wish, const ApplyTerms& terms, Applicant& applicant,
              Audience& audience);

// The same wait, which tells who holds the lock.
LockWait aloud(LockWait wait, Audience& audience);

}  // namespace space::planner
