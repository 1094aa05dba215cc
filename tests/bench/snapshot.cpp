#include <fmt/core.h>

#include <algorithm>

#include "support/base/error.hpp"
#include "tests/bench/frame/figures.hpp"
#include "tests/bench/frame/scratch_home.hpp"

namespace space::bench {
namespace {

constexpr size_t kRuns = 9;
constexpr int64_t kTargetMs = 50;
// Blocks that lie apart, as on a disk that has been long in use. Each is an extent of the image.
constexpr const char* kScatter = R"(
  mkdir /files; for n in $(seq 8000); do echo $n > /files/$n; done
  sync; rm /files/*[02468]; sync)";
constexpr const char* kWriteOn = R"(
  setsid sh -c 'while true; do dd if=/dev/zero of=/churn bs=1M count=128 conv=notrunc; done' \
    < /dev/null > /dev/null 2>&1 &
  until [ -s /churn ]; do sleep 0.1; done)";

// A stop lasts from before the guest's call that freezes until its call that thaws has returned.
struct Stops {
  std::vector<int64_t> milliseconds;  // sorted
  size_t unfrozen = 0;                // these have no time
  std::vector<Duration> commands;     // sorted: all of `space snapshot create`

  int64_t median() const { return milliseconds[milliseconds.size() / 2]; }
  std::string text() const {
    return fmt::format("{} ms at the median, {} ms at most, in a command of {} ms{}", median(), milliseconds.back(),
                       commands[kRuns / 2].count(),
                       unfrozen == 0 ? "" : fmt::format("; {} of {} did not freeze", unfrozen, kRuns));
  }
};

Stops stops_of(const ScratchHome& home, const std::string& sandbox, const char* kind) {
  Stops stops;
  for (size_t run = 0; run < kRuns; ++run) {
    home.space({"exec", sandbox, "--", "sh", "-c", "date >> /log"});
    std::vector<std::string> arguments{"snapshot", "create", sandbox, "--format", "json"};
    if (kind != nullptr) arguments.emplace_back(kind);
    const Measured command = home.space(arguments);
    stops.commands.push_back(command.wall);
    const Json taken = Json::parse(command.out);
    if (taken["crash_consistent"].as_bool()) {
      ++stops.unfrozen;
    } else {
      stops.milliseconds.push_back(taken["stopped_ms"].as_integer());
    }
    home.space({"snapshot", "rm", taken["id"].as_string()});  // or together they would take gigabytes
  }
  if (stops.milliseconds.empty()) throw Error("bench", "the guest never froze");
  std::ranges::sort(stops.milliseconds);
  std::ranges::sort(stops.commands);
  return stops;
}

}  // namespace

void bench_snapshot(Figures& figures) {
  const ScratchHome home;
  for (const char* size : {"1GiB", "16GiB"}) {
    write_file(home.fleet() / "fleet.yaml",
               fmt::format("version: 1\nfleet: bench\nsandboxes: {{dev: {{template: base}}}}\n"
                           "templates: {{base: {{from: {{builtin: busybox}}, memory: 512MiB, disk: {}}}}}\n",
                           size));
    home.space({"apply", "--auto-approve"});
    const std::string sandbox = "sandbox.dev";
    const auto add_with_target = [&](const char* guest) {
      const auto stops = stops_of(home, sandbox, nullptr);
      figures.add(fmt::format("a disk snapshot at {} stops {}", size, guest), stops.text(),
                  fmt::format("under {} ms", kTargetMs), stops.unfrozen == 0 && stops.median() < kTargetMs);
    };
    add_with_target("a synced guest");
    home.space({"exec", sandbox, "--", "sh", "-ec", kScatter});
    add_with_target("a synced guest with scattered files");
    figures.add(fmt::format("a checkpoint at {} pauses a guest with 512MiB", size),
                stops_of(home, sandbox, "--checkpoint").text());
    home.space({"exec", sandbox, "--", "sh", "-c", kWriteOn});
    figures.add(fmt::format("a disk snapshot at {} stops a guest that writes flat out", size),
                stops_of(home, sandbox, nullptr).text());
    home.space({"destroy", "--auto-approve"});
  }
}

}  // namespace space::bench
