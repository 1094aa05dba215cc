#include "planner/run/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kMostFailuresShown = 20;
constexpr size_t kMostStepsNamed = 5;

}  // namespace

void Tally::finish(size_t step, const wire::Failure* failure) {
  ends_.at(step) = {true, failure != nullptr ? std::optional(*failure) : std::nullopt};
}

void Tally::tell_what_is_left(std::string_view title, std::string_view outcome, bool saved_plan,
                              Audience& audience) const {
  std::vector<size_t> failed;
  std::vector<size_t> undone;
  for (size_t step = 0; step < ends_.size(); ++step) {
    if (ends_[step].failure) failed.push_back(step);
    if (!ends_[step].has_come) undone.push_back(step);
  }
  tell_failures(failed, audience);
  if (!undone.empty()) audience.tell("Left undone: " + names_of(undone));
  audience.tell(fmt::format("{} {}: {} done and recorded, {} failed, {} left undone. Run it again to finish.", title,
                            outcome, counted(ends_.size() - failed.size() - undone.size(), "step", "steps"),
                            failed.size(), undone.size()));
  if (saved_plan) audience.tell("The saved plan is spent, so that takes a new plan.");
}

std::string Tally::names_of(const std::vector<size_t>& steps) const {
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(steps.size(), kMostStepsNamed); ++index) {
    const StepLabel& label = labels_[steps[index]];
    names.push_back(fmt::format("{} {}", name_of(label.action), label.subject));
  }
  if (steps.size() > names.size()) names.push_back(fmt::format("and {} more", steps.size() - names.size()));
  return one_line(join(names, ", "));
}

// Steps that failed for one cause share one error.
void Tally::tell_failures(const std::vector<size_t>& failed, Audience& audience) const {
  std::map<std::string_view, std::vector<size_t>> by_cause;
  for (const size_t step : failed) by_cause[ends_[step].failure->cause].push_back(step);
  size_t shown = 0;
  for (const size_t step : failed) {
    const wire::Failure& failure = *ends_[step].failure;
    const auto& alike = by_cause[failure.cause];
    if (alike.front() != step || ++shown > kMostFailuresShown) continue;
    audience.tell_error(
        Error(failure.code, fmt::format("cannot {}: {}", names_of(alike), failure.cause), failure.remedy));
  }
  if (shown > kMostFailuresShown) {
    audience.tell(fmt::format("`space show` has {} more errors", shown - kMostFailuresShown));
  }
}

}  // namespace space::planner
