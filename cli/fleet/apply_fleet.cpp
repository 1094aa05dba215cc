#include "cli/fleet/apply_fleet.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/audit/collect.hpp"
#include "cli/fleet/interruption.hpp"
#include "cli/fleet/lock_wait.hpp"
#include "cli/fleet/plan_file.hpp"
#include "cli/fleet/progress.hpp"
#include "cli/fleet/prompt.hpp"
#include "cli/installation/applying.hpp"
#include "cli/terminal.hpp"
#include "planner/manifest/fleet_path.hpp"
#include "providers/registry.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::cli {
namespace {

using planner::Action;

constexpr int kMostParallelism = 100'000;
constexpr size_t kMostFailuresShown = 20;
constexpr size_t kMostStepsNamed = 5;

std::string name_steps(const std::vector<const planner::Step*>& steps) {
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(steps.size(), kMostStepsNamed); ++index)
    names.push_back(steps[index]->text());
  if (steps.size() > names.size()) names.push_back(fmt::format("and {} more", steps.size() - names.size()));
  return planner::one_line(join(names, ", "));
}

// Steps that failed for one cause share one error.
void tell_failures(const std::vector<planner::FailedStep>& failed) {
  std::map<std::string_view, std::vector<const planner::Step*>> by_cause;
  for (const auto& [step, failure] : failed) by_cause[failure.cause].push_back(step);
  size_t shown = 0;
  for (const auto& [step, failure] : failed) {
    const auto& alike = by_cause[failure.cause];
    if (alike.front() != step || ++shown > kMostFailuresShown) continue;
    tell_error(Error(failure.code, fmt::format("cannot {}: {}", name_steps(alike), failure.cause), failure.remedy));
  }
  if (shown > kMostFailuresShown) tell(fmt::format("`space show` has {} more errors", shown - kMostFailuresShown));
}

std::string_view outcome_of(const planner::ApplyResult& result, const std::stop_token& stop) {
  if (result.complete()) return "complete";
  return stop.stop_requested() ? "interrupted" : "failed";
}

void tell_what_is_left(const planner::ApplyResult& result, std::string_view title, std::string_view outcome) {
  tell_failures(result.failed);
  if (!result.unfinished.empty()) tell("Left undone: " + name_steps(result.unfinished));
  tell(fmt::format("{} {}: {} done and recorded, {} failed, {} left undone. Run it again to finish.", title, outcome,
                   counted(result.done.size(), "step", "steps"), result.failed.size(), result.unfinished.size()));
}

std::string outputs_text(const planner::Plan& plan) {
  std::string text;
  for (const auto& [name, output] : plan.targeted ? plan.state->outputs : plan.manifest->outputs) {
    const std::string value = output.sensitive ? "(sensitive)" : providers::masked(output.value).dump();
    text += planner::one_line(fmt::format("  {} = {}", name, value)) + '\n';
  }
  return text.empty() ? "" : "\nOutputs:\n" + text;
}

// One run of apply or destroy, from the lock to the last word.
class Run {
 public:
  Run(const ApplyOptions& options, ControlPlane& control, const std::string& fleet, planner::Intent intent)
      : options_(&options),
        control_(&control),
        fleet_(fleet),
        intent_(std::move(intent)),
        locked_(control.database(), fleet, lock_wait_of(options.lock_timeout)) {}

  Snapshot snapshot(bool refresh) const {
    Snapshot taken = take_snapshot(*control_, fleet_, refresh);
    taken.state.locked_by.reset();  // by us
    return taken;
  }

  // `folder` is the fleet's.
  int apply(const Proposal& proposal, const fs::path& folder, Interruption& interruption) {
    const planner::Plan& plan = proposal.plan();
    require_every_node(proposal.observed());
    if (!destroys()) planner::check_not_ahead(plan);
    const std::vector<planner::Step> steps = planner::order_steps(plan);
    proposal.present(options_->plan.format);
    planner::require_capacity(proposal.context().review);
    if (proposal.trips(gates_of(options_->plan))) {
      tell("Nothing was changed.");
      return kExitGateTripped;
    }
    if (proposal.has_changes() && !options_->auto_approve && !intent_.saved_plan) {
      ask_for_approval(destroys() && !plan.targeted ? fmt::format("Destroy fleet {}?", fleet_) : "Apply this?");
    }
    prepare_node(proposal, folder);
    if (!plan.has_changes()) {
      record_facts(proposal);
      collect_audit(*control_);
      say(outputs_text(plan));
      return 0;
    }
    const std::stop_token stop = interruption.begin_work();
    const int exit_code = carry_out(proposal, steps, stop);
    // A cancelled job has seconds left.
    if (stop.stop_requested()) return exit_code;
    if (exit_code == 0) record_facts(proposal);
    after_goals(control_->installation(), control_->database(), plan);
    collect_audit(*control_);
    return exit_code;
  }

 private:
  bool destroys() const { return intent_.command == "destroy"; }

  void prepare_node(const Proposal& proposal, const fs::path& folder) const {
    before_goals(control_->installation(), control_->database(), proposal.plan(), proposal.observed(),
                 proposal.operator_view(), folder);
  }

  // Stdout holds one document in the other formats.
  void say(std::string_view lines) const {
    if (options_->plan.format == "text") {
      print(lines);
    } else if (!lines.empty()) {
      tell(lines.substr(0, lines.size() - 1));
    }
  }

  // Of an apply that has run to its end.
  void record_facts(const Proposal& proposal) {
    const planner::Plan& plan = proposal.plan();
    const planner::Origin& origin = proposal.origin();
    if (plan.targeted) return;
    planner::FleetFacts facts = proposal.precedent().facts;
    facts.given_secrets = plan.manifest->given_secrets;
    if (!plan.has_changes() && !origin.commit.empty()) {
      ++facts.confirmations;
      if (!origin.dirty.value_or(false) && std::ranges::none_of(proposal.notices(), &planner::Notice::is_behind)) {
        facts.confirmed_commit = origin.commit;
        facts.confirmed_revision = plan.state->revision;
      }
    }
    if (facts != proposal.precedent().facts) planner::record_fleet_facts(locked_, fleet_, facts);
  }

  int64_t begin_revision(const Proposal& proposal) {
    const planner::RecordedPlan recorded{.report = planner::plan_json(proposal.plan(), proposal.context()),
                                         .text = planner::plan_text(proposal.plan(), proposal.context(), {})};
    intent_.origin = proposal.origin();
    intent_.summary = recorded.report["summary"];
    const int64_t revision = locked_.begin_revision();
    planner::record_intent(locked_, fleet_, revision, intent_, recorded);
    return revision;
  }

  int carry_out(const Proposal& proposal, const std::vector<planner::Step>& steps, const std::stop_token& stop) {
    const planner::Plan& plan = proposal.plan();
    const int64_t revision = begin_revision(proposal);
    planner::ApplyResult result;
    try {
      Undo record_failure([&] { locked_.end_revision("failed"); });
      Progress progress(steps.size());
      result = planner::run_steps(plan, steps,
                                  {.kinds = &providers::builtin_kinds(),
                                   .state = &locked_,
                                   .nodes = control_->nodes(),
                                   .node_for_new = control_->installation().node_name,
                                   .listener = &progress,
                                   .parallelism = static_cast<size_t>(options_->parallelism),
                                   .stop = stop});
      locked_.end_revision(outcome_of(result, stop));
      record_failure.commit();
    } catch (const Error& error) {
      throw Error(error.code(), error.cause(), "nothing is lost: mend that, and run this again to finish");
    }

    const std::string_view title = destroys() ? "Destroy" : "Apply";
    if (!result.complete()) {
      tell_what_is_left(result, title, outcome_of(result, stop));
      if (intent_.saved_plan) tell("The saved plan is spent, so that takes a new plan.");
      return 1;
    }
    say(fmt::format("{} complete: {} created, {} updated, {} replaced, {} deleted. This is revision {}.\n{}", title,
                    plan.count(Action::kCreate), plan.count(Action::kUpdate), plan.count(Action::kReplace),
                    plan.count(Action::kDelete), revision, outputs_text(plan)));
    return 0;
  }

  const ApplyOptions* options_;
  ControlPlane* control_;
  std::string fleet_;
  planner::Intent intent_;
  planner::LockedFleet locked_;
};

const char* command_for(bool destroy) { return destroy ? "destroy" : "apply"; }

int apply_saved_plan(const ApplyOptions& options) {
  const planner::SavedPlan saved = open_plan(options.plan);
  Interruption interruption;
  ControlPlane control(Need::kChange);
  planner::check_same_installation(saved.reviewed, control.database());
  Run run(options, control, saved.manifest.fleet, {.command = command_for(saved.destroy), .saved_plan = true});
  return run.apply(Proposal(control, run.snapshot(saved.refresh), saved), folder_of(saved), interruption);
}

int apply_manifest(const ApplyOptions& options) {
  const PlanRequest& request = options.plan;
  const LoadedFleet fleet(request);
  if (!options.auto_approve && !is_terminal(STDIN_FILENO)) {
    throw Error("not_approved", "there is no terminal on which to ask for approval, so nothing was changed",
                fmt::format("review `space plan{}`, then pass --auto-approve", request.destroy ? " --destroy" : ""));
  }
  Interruption interruption;
  ControlPlane control(Need::kChange);
  Run run(options, control, fleet.manifest.fleet, {.command = command_for(request.destroy)});
  return run.apply(Proposal(control, run.snapshot(!request.no_refresh), fleet, request), fleet.checkout.folder(),
                   interruption);
}

}  // namespace

void declare_apply_options(Command& command, ApplyOptions& options) {
  declare_plan_options(command, options.plan);
  command.flag("--auto-approve", options.auto_approve, "Do not ask first")
      .option("--parallelism", options.parallelism, 1, kMostParallelism, "How many steps may run at once")
      .option("--lock-timeout", options.lock_timeout, "How long to wait for the fleet's lock, such as 10m");
}

int apply_fleet(const ApplyOptions& options) {
  // A mistake in a flag is told before anything starts.
  lock_wait_of(options.lock_timeout);
  gates_of(options.plan);
  planner::check_fleet_path(options.plan.path);
  return planner::is_meant_as_plan(options.plan.path) ? apply_saved_plan(options) : apply_manifest(options);
}

}  // namespace space::cli
