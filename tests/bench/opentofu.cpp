#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/scratch_home.hpp"

namespace space::bench {
namespace {

constexpr int kLargestForOpenTofu = 10'000;
constexpr int kShared = 2;  // the resources that all others use
constexpr double kMemoryRatio = 5;

enum Phase { kFirstPlan, kApply, kNoChange, kOneChange, kPhases };
constexpr std::array kPhaseNames{"first plan", "apply", "plan with no change", "plan with one change"};
using Costs = std::array<Measured, kPhases>;

// How many times faster a plan and an apply must be, or 0 at a size that has no target.
std::pair<double, double> targets_at(int size) {
  if (size == 1'000) return {25, 3};
  if (size == 10'000) return {50, 10};
  return {};
}

std::vector<int> sizes_to_run() {
  const std::string list = setting("SPACE_BENCH_SIZES").value_or("1000,10000,100000");
  std::vector<int> sizes;
  for (const std::string_view text : split(list, ',')) {
    const int64_t size = parse_integer(text).value_or(0);
    if (size <= kShared || size > 1'000'000) {
      throw Error("bad_setting", "SPACE_BENCH_SIZES is not a list of sizes", "write one such as 100,1000");
    }
    sizes.push_back(static_cast<int>(size));
  }
  std::ranges::sort(sizes);
  return sizes;
}

std::string role_of(int index, bool changed) {
  return index == 0 && changed ? "other" : fmt::format("worker-{}", index);
}

// Both graphs have one shape: each resource is written out, has a value of its own, and refers to the shared two.
std::string manifest_of(int size, bool changed) {
  std::string text = fmt::format(
      "version: 1\nfleet: bench-{}\ntemplates:\n  base:\n    from: {{builtin: busybox}}\n"
      "egress:\n  web:\n    allow: [a.example.com]\nsandboxes:\n",
      size);
  for (int index = 0; index < size - kShared; ++index) {
    text += fmt::format("  box-{}:\n    template: base\n    egress: web\n    env:\n      ROLE: {}\n", index,
                        role_of(index, changed));
  }
  return text;
}

std::string configuration_of(int size, bool changed) {
  std::string text = R"(terraform {
  backend "pg" {}
}
resource "terraform_data" "base" {
  input = { from = "busybox" }
}
resource "terraform_data" "web" {
  input = { allow = ["a.example.com"] }
}
)";
  for (int index = 0; index < size - kShared; ++index) {
    text += fmt::format(R"(resource "terraform_data" "box-{}" {{
  input = {{ template = terraform_data.base.id, egress = terraform_data.web.id, env = {{ ROLE = "{}" }} }}
}}
)",
                        index, role_of(index, changed));
  }
  return text;
}

Costs costs_of_space(const ScratchHome& home, int size) {
  const size_t runs = size > kLargestForOpenTofu ? 3 : 5;
  Costs costs;
  write_file(home.fleet() / "fleet.yaml", manifest_of(size, false));
  costs[kFirstPlan] = saying(fmt::format("Plan: {} to create", size), home.median_of(runs, {"plan"}));
  costs[kApply] = saying(fmt::format("complete: {} created", size), home.space({"apply", "--auto-approve"}));
  costs[kNoChange] = saying("No changes", home.median_of(runs, {"plan"}));
  write_file(home.fleet() / "fleet.yaml", manifest_of(size, true));
  costs[kOneChange] = saying("Plan: 0 to create, 1 to update", home.median_of(runs, {"plan"}));
  return costs;
}

// Each command runs once, since it takes seconds to minutes.
Costs costs_of_opentofu(const ScratchHome& home, const fs::path& program, int size) {
  const TemporaryFolder folder;
  const Json status = Json::parse(home.space({"local", "status", "--format", "json"}).out);
  const std::string& url = status["database"]["url"].as_string();
  write_file(folder.path() / "empty.tfrc", "");
  const auto tofu = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), program);
    arguments.insert(arguments.end(), {"-no-color", "-input=false"});
    // Its driver takes the socket's folder, which is the URL's first parameter, but not the others.
    return home.measure({.argv = std::move(arguments),
                         .env = {{"CHECKPOINT_DISABLE", "1"},
                                 {"PG_CONN_STR", url.substr(0, url.find('&')) + "&sslmode=disable"},
                                 {"PG_SCHEMA_NAME", fmt::format("opentofu_{}", size)},
                                 {"TF_CLI_CONFIG_FILE", folder.path() / "empty.tfrc"}},
                         .inherit_env = false,
                         .cwd = folder.path()});
  };
  Costs costs;
  write_file(folder.path() / "main.tf", configuration_of(size, false));
  tofu({"init"});
  costs[kFirstPlan] = saying(fmt::format("Plan: {} to add", size), tofu({"plan"}));
  costs[kApply] = saying(fmt::format("Resources: {} added", size), tofu({"apply", "-auto-approve"}));
  costs[kNoChange] = saying("No changes", tofu({"plan"}));
  write_file(folder.path() / "main.tf", configuration_of(size, true));
  costs[kOneChange] = saying("Plan: 0 to add, 1 to change", tofu({"plan"}));
  return costs;
}

double time_ratio(const Measured& over, const Measured& under) {
  return std::chrono::duration<double>(over.wall) / std::max(under.wall, 1ms);
}

double memory_ratio(const Measured& over, const Measured& under) {
  return static_cast<double>(over.peak_memory.count()) / static_cast<double>(under.peak_memory.count());
}

void add_comparison(Figures& figures, int size, Phase phase, const Measured& ours, const Measured& theirs) {
  figures.add("  OpenTofu", cost(theirs));
  const auto add = [&](const std::string& what, double ratio, double least) {
    const std::string measured = fmt::format("{:.1f} times", ratio);
    if (least == 0) return figures.add(what, measured);
    figures.add(what, measured, fmt::format("{} times", least), ratio >= least);
  };
  const auto [plan, apply] = targets_at(size);
  add("  space is faster by", time_ratio(theirs, ours), phase == kApply ? apply : plan);
  add("  and smaller by", memory_ratio(theirs, ours), phase == kApply || plan == 0 ? 0 : kMemoryRatio);
}

void add_growth(Figures& figures, int from, int to, const Measured& before, const Measured& after) {
  const double limit = static_cast<double>(to) / from;
  for (const auto& [what, ratio] :
       {std::pair{"time", time_ratio(after, before)}, {"memory", memory_ratio(after, before)}}) {
    figures.add(fmt::format("  {}, against {}", what, from), fmt::format("{:.1f} times", ratio),
                fmt::format("{:.0f} times at most", limit), ratio <= limit);
  }
}

}  // namespace

void bench_opentofu(Figures& figures) {
  const std::vector<int> sizes = sizes_to_run();
  const auto program = find_program(setting("SPACE_BENCH_TOFU").value_or("tofu"));
  cli::print(
      "space uses the real agent with SPACE_ACCEL=none, refresh included and every fsync on.\n"
      "Memory is the command's peak, without PostgreSQL and the agent.\n");
  cli::print(
      program
          ? fmt::format(
                "{} uses terraform_data and the pg backend, on the same PostgreSQL.\n",
                split(run_checked({.argv = {*program, "version"}, .env = {{"CHECKPOINT_DISABLE", "1"}}}, 1min), '\n')
                    .front())
          : "SKIPPED: the comparison with OpenTofu. Put tofu or micromamba on the PATH.\n");

  const ScratchHome home(std::map<std::string, std::string>{{"SPACE_ACCEL", "none"}});
  // Starts PostgreSQL and the agent, which no figure includes.
  write_file(home.fleet() / "fleet.yaml", manifest_of(kShared, false));
  home.space({"apply", "--auto-approve"});

  std::optional<std::pair<int, Costs>> smaller;
  for (const int size : sizes) {
    cli::tell(fmt::format("measuring {} resources", size));
    const Costs ours = costs_of_space(home, size);
    std::optional<Costs> theirs;
    if (program && size <= kLargestForOpenTofu) theirs = costs_of_opentofu(home, *program, size);
    for (const Phase phase : {kFirstPlan, kNoChange, kOneChange, kApply}) {
      figures.add(fmt::format("{}, {} resources", kPhaseNames.at(phase), size), cost(ours.at(phase)));
      if (theirs) add_comparison(figures, size, phase, ours.at(phase), theirs->at(phase));
      if (smaller && size > kLargestForOpenTofu) {
        add_growth(figures, smaller->first, size, smaller->second.at(phase), ours.at(phase));
      }
    }
    smaller = {size, ours};
  }
}

}  // namespace space::bench
