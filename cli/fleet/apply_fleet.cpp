#include "cli/fleet/apply_fleet.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/fleet/control_plane.hpp"
#include "cli/fleet/progress.hpp"
#include "cli/terminal.hpp"
#include "providers/registry.hpp"
#include "support/base/fd.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

using planner::Action;

constexpr int kMostParallelism = 100'000;
constexpr size_t kMostFailuresShown = 20;
constexpr size_t kMostStepsNamed = 5;

Duration lock_timeout_of(const ApplyOptions& options) {
  try {
    return options.lock_timeout == "0" ? 0ms : parse_duration(options.lock_timeout);
  } catch (Error& error) {
    error.add_context("--lock-timeout");
    throw;
  }
}

void check_every_node_answered(const planner::Observed& observed) {
  if (observed.silent.empty()) return;
  const auto& [node, reason] = *observed.silent.begin();
  throw Error("unreachable", fmt::format("node {} did not answer: {}", node, reason),
              "nothing was changed; see `space local status`");
}

void ask_for_approval(const std::string& question) {
  write_all(STDERR_FILENO, fmt::format("\n{} Only \"yes\" goes on: ", question));
  std::array<char, 256> answer{};
  const size_t length = read_some(STDIN_FILENO, answer);
  if (length == 0) tell("");
  if (trim({answer.data(), length}) != "yes") throw Error("cancelled", "cancelled, and nothing was changed");
}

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

int carry_out(const planner::Plan& plan, const std::vector<planner::Step>& steps, planner::ApplySetup setup,
              planner::LockedFleet& fleet, std::string_view title) {
  const int64_t revision = fleet.begin_revision();
  planner::ApplyResult result;
  try {
    Progress progress(steps.size());
    setup.listener = &progress;
    result = planner::run_steps(plan, steps, setup);
    fleet.end_revision(outcome_of(result, setup.stop));
  } catch (const Error& error) {
    throw Error(error.code(), error.cause(), "nothing is lost: mend that, and run this again to finish");
  }

  if (result.complete()) {
    print(fmt::format("{} complete: {} created, {} updated, {} replaced, {} deleted. This is revision {}.\n", title,
                      plan.count(Action::kCreate), plan.count(Action::kUpdate), plan.count(Action::kReplace),
                      plan.count(Action::kDelete), revision));
    return 0;
  }
  tell_failures(result.failed);
  if (!result.unfinished.empty()) tell("Left undone: " + name_steps(result.unfinished));
  tell(fmt::format("{} {}: {} done and recorded, {} failed, {} left undone. Run it again to finish.", title,
                   outcome_of(result, setup.stop), counted(result.done.size(), "step", "steps"), result.failed.size(),
                   result.unfinished.size()));
  return 1;
}

}  // namespace

void declare_apply_options(Command& command, ApplyOptions& options) {
  command.option("PATH", options.path, "The fleet's folder or file")
      .flag("--auto-approve", options.auto_approve, "Do not ask first")
      .flag("--no-refresh", options.no_refresh, "Take the nodes to be as state says")
      .option("--parallelism", options.parallelism, 1, kMostParallelism, "How many steps may run at once")
      .option("--lock-timeout", options.lock_timeout, "How long to wait for the fleet's lock, such as 10m");
}

int apply_fleet(const ApplyOptions& options) {
  const Duration lock_timeout = lock_timeout_of(options);
  const planner::Manifest manifest = options.destroy ? emptied_manifest(options.path) : read_manifest(options.path);
  if (!options.auto_approve && !is_terminal(STDIN_FILENO)) {
    throw Error("not_approved", "there is no terminal on which to ask for approval, so nothing was changed",
                fmt::format("review `space plan{}`, then pass --auto-approve", options.destroy ? " --destroy" : ""));
  }

  ControlPlane control(Need::kChange);
  planner::LockedFleet fleet(control.database(), manifest.fleet,
                             {.timeout = lock_timeout, .on_wait = [](const planner::LockHolder& holder) {
                                tell("Waiting for the fleet's lock, held by " + holder.text());
                              }});
  planner::FleetState state = control.database().read(manifest.fleet);
  state.locked_by.reset();  // by us
  const planner::Observed observed =
      options.no_refresh ? planner::Observed() : planner::refresh(state, control.nodes());
  check_every_node_answered(observed);

  const planner::Plan plan = planner::make_plan(manifest, state, observed, providers::builtin_kinds());
  if (!options.destroy) planner::check_not_ahead(plan);
  const std::vector<planner::Step> steps = planner::order_steps(plan);
  print(planner::plan_text(plan, control.context_of(plan, observed), stdout_style()));
  if (steps.empty()) return 0;

  // Until here there is nothing to record, and a signal may simply end the process, and the lock with it.
  if (!options.auto_approve) {
    ask_for_approval(options.destroy ? fmt::format("Destroy fleet {}, with its disks?", manifest.fleet)
                                     : "Apply this?");
  }
  return carry_out(plan, steps,
                   {.kinds = &providers::builtin_kinds(),
                    .state = &fleet,
                    .nodes = control.nodes(),
                    .node_for_new = control.installation().node_name,
                    .parallelism = static_cast<size_t>(options.parallelism),
                    .stop = stop_on_signals()},
                   fleet, options.destroy ? "Destroy" : "Apply");
}

}  // namespace space::cli
