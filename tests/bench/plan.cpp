#include <fmt/core.h>

#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/scratch_home.hpp"

namespace space::bench {
namespace {

constexpr size_t kRuns = 5;
constexpr Bytes kMemoryTarget(200'000'000);
// Twice the fleet may cost a little more than twice as much, for sorting and for noise.
constexpr double kLinearGrowth = 2.3;

// Each sandbox is written out, and refers to two shared resources.
std::string manifest_of(int sandboxes) {
  std::string text = fmt::format(
      "version: 1\nfleet: bench-{}\ntemplates:\n  base:\n    from: {{builtin: busybox}}\n"
      "egress:\n  web:\n    allow: [a.example.com]\nsandboxes:\n",
      sandboxes);
  for (int index = 0; index < sandboxes; ++index) {
    text += fmt::format("  box-{0}:\n    template: base\n    egress: web\n    env:\n      ROLE: worker-{0}\n", index);
  }
  return text;
}

void add_growth(Figures& figures, const std::string& what, double ratio) {
  figures.add(fmt::format("first plan, {} from 10000 to 20000", what), fmt::format("{:.2f} times", ratio),
              fmt::format("linear: {} at most", kLinearGrowth), ratio <= kLinearGrowth);
}

}  // namespace

void bench_plan(Figures& figures) {
  const ScratchHome home(std::map<std::string, std::string>{{"SPACE_ACCEL", "none"}});
  // Starts PostgreSQL and the agent, which no figure includes.
  write_file(home.fleet() / "fleet.yaml", manifest_of(1));
  home.space({"apply", "--auto-approve"});

  std::map<int, Measured> first;
  for (const int size : {1'000, 10'000, 20'000}) {
    write_file(home.fleet() / "fleet.yaml", manifest_of(size));
    const Measured& plan = first[size] = saying(fmt::format("{} to create", size + 2), home.median_of(kRuns, {"plan"}));
    const std::string figure = fmt::format("first plan, {} sandboxes", size);
    if (size == 10'000) {
      figures.add(figure, cost(plan), "under 1 s and 200 MB", plan.wall < 1s && plan.peak_memory < kMemoryTarget);
    } else {
      figures.add(figure, cost(plan));
    }
    figures.add("  apply (SPACE_ACCEL=none)", cost(saying("Apply complete", home.space({"apply", "--auto-approve"}))));
    figures.add("  plan with no change, refresh included", cost(saying("No changes", home.median_of(kRuns, {"plan"}))));
  }
  // Unlike the wall's time, this ratio holds on a busy machine.
  add_growth(figures, "CPU time", std::chrono::duration<double>(first[20'000].processor) / first[10'000].processor);
  add_growth(
      figures, "memory",
      static_cast<double>(first[20'000].peak_memory.count()) / static_cast<double>(first[10'000].peak_memory.count()));
}

}  // namespace space::bench
