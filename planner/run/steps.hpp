#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/goals.hpp"
#include "planner/diff/plan.hpp"
#include "planner/run/audience.hpp"

// An apply's steps as people see them, with nothing that points into a plan.
namespace space::planner {

struct StepLabel {
  Action action = Action::kCreate;
  std::string subject;
  SPACE_FIELDS(action, subject)
};

// As an ApplyListener, with each step given by its place among the labels. It lives while the steps run.
class StepWatcher {
 public:
  virtual ~StepWatcher() = default;

  virtual void started(size_t step) = 0;
  virtual void progressed(size_t step, const std::string& line) = 0;
  virtual void finished(size_t step, const wire::Failure* failure) = 0;
  virtual void caught_up() = 0;
};

// How far the steps have come.
class Tally {
 public:
  explicit Tally(std::vector<StepLabel> labels) : labels_(std::move(labels)), ends_(labels_.size()) {}

  const std::vector<StepLabel>& labels() const { return labels_; }
  void finish(size_t step, const wire::Failure* failure);
  // The last words of an "Apply" or "Destroy" that has "failed" or was "interrupted".
  void tell_what_is_left(std::string_view title, std::string_view outcome, bool saved_plan, Audience& audience) const;

 private:
  struct End {
    bool has_come = false;
    std::optional<wire::Failure> failure;
  };

  std::string names_of(const std::vector<size_t>& steps) const;
  void tell_failures(const std::vector<size_t>& failed, Audience& audience) const;

  std::vector<StepLabel> labels_;
  std::vector<End> ends_;
};

}  // namespace space::planner
