#include <algorithm>

#include "tests/e2e/snapshots/scene.hpp"

namespace space::test {
namespace {

// From the store itself, so that no command of the control plane runs.
Arguments in_store(const Home& home, const char* file = "disk.img") {
  Arguments ids;
  for (const std::string& name : list_folder(home.agent_data() / "store")) {
    if (name.starts_with("@snap-") && fs::exists(home.agent_data() / "store" / name / file))
      ids.push_back(name.substr(1));
  }
  return ids;
}

// Returns once several intervals of a second have brought no snapshot.
Arguments await_rest(const Home& home) {
  Arguments seen;
  Deadline quiet(0s);
  wait_until(
      "no more snapshots come",
      [&] {
        if (const Arguments now = in_store(home); now != seen || now.empty()) {
          seen = now;
          quiet = Deadline(5s);
        }
        return quiet.expired();
      },
      90s);
  return seen;
}

void await_another(const Home& home, const Arguments& known, const char* file = "disk.img") {
  wait_until("another snapshot comes", [&] { return !std::ranges::includes(known, in_store(home, file)); });
}

TEST_CASE("slow: the agent keeps the schedule and the retention, and skips a sandbox that has not changed") {
  Home home;
  home.apply(dev_with("snapshots: {disk_every: 1s, checkpoint_every: 1s, keep: 2}"));
  const Arguments idle = await_rest(home);
  CHECK(in_store(home, "memory").size() <= 2);
  const std::string on_demand = id_of(take(home, kDev));

  home.kill_agent();
  CHECK(home.sandbox(kDev)["state"] == "running");
  const Arguments after_restart = await_rest(home);
  CHECK(after_restart.size() == idle.size() + 1);
  CHECK(std::ranges::includes(after_restart, idle));

  // A change in memory alone brings checkpoints, and no disk snapshot.
  const Arguments disks = listed(home, "kind", "disk");
  start_counter(home, kDev);
  for (int round = 0; round < 3; ++round) await_another(home, in_store(home), "memory");
  CHECK(listed(home, "kind", "disk") == disks);

  home.apply(dev_with("snapshots: {disk_every: 1s, keep: 2}"));
  for (int round = 0; round < 3; ++round) {
    const Arguments known = in_store(home);
    run_in(home, kDev, "echo more >> /note");
    await_another(home, known);
  }
  wait_until("two of each kind are left", [&] { return listed(home, "trigger", "schedule").size() == 4; });
  check_no_drift(home);

  home.apply(dev_with("snapshots: {checkpoint_every: 1s, keep: 1}, state: paused"));
  CHECK(await_rest(home).size() == 3);

  home.apply(kTiny);
  CHECK(in_store(home) == Arguments{on_demand});
}

}  // namespace
}  // namespace space::test
