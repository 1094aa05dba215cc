#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "tests/e2e/snapshots/scene.hpp"

namespace space::test {
namespace {

void await_return(const Home& home, size_t times) {
  wait_until("it has come back", [&] {
    const std::string log = home.agent_log();
    size_t count = 0;
    for (size_t at = 0; (at = log.find("has come back from", at)) != std::string::npos; ++at) ++count;
    return count >= times && home.sandbox(kDev)["state"] == "running";
  });
}

// As a power cut does, so that the next agent finds no VM.
void cut_power(const Home& home) {
  const auto vm = identify_process(from_json<pid_t>(home.sandbox(kDev)["pid"]));
  home.kill_agent();
  Process::adopt(vm.value()).value().kill();
}

void crash_with_spoilt_disk(const Home& home) {
  const fs::path disk = disk_of(home, kDev);
  cut_power(home);
  // More than the superblock, which does not count as a change.
  const std::string zeros(8192, '\0');
  REQUIRE(pwrite(Fd::open(disk, O_WRONLY).get(), zeros.data(), zeros.size(), 0) > 0);
  home.checked({"ls"});
}

// As the node may, when it is short of memory.
void kill_next_boot(const Home& home) {
  Json seen;
  wait_until("a VM boots",
             [&] { return (seen = home.sandbox(kDev))["state"] == "starting" && !seen["pid"].is_null(); });
  Process::adopt(identify_process(from_json<pid_t>(seen["pid"])).value()).value().kill();
}

Json last_recovery(const Home& home) { return home.json({"drift"})["recoveries"].items().at(0); }

TEST_CASE("a dead VM comes back with its newest state, and only if it has the key") {
  const Home home;
  home.apply(std::string(kTiny) + "sandboxes: {dev: {template: tiny, restart: on_failure}, plain: {template: tiny}}");
  start_counter(home, kDev);
  run_in(home, kDev, "echo older > /note");
  const std::string checkpoint = id_of(take(home, kDev, {"--checkpoint"}));

  // Nothing on the disk is newer, so its processes come back too.
  kill_vm(home, "sandbox.plain");
  kill_vm(home, kDev);
  await_return(home, 1);
  check_counts_on(home, kDev);

  run_in(home, kDev, "echo newer > /note; sync");
  kill_vm(home, kDev);
  await_return(home, 2);
  CHECK(run_in(home, kDev, "cat /note") == "newer");
  CHECK(count_in(home, kDev) == -1);

  CHECK(home.sandbox("sandbox.plain")["state"] == "dead");
  const Finished drift = home.space({"drift"});
  CHECK(drift.exit_code == 2);
  CHECK_THAT(drift.out, contains("sandbox.plain") && contains(checkpoint) && contains("its VM ended"));
}

TEST_CASE("slow: a sandbox outlasts its machine and its disk, and stays down after a shutdown") {
  const Home home;
  home.apply(dev_with("restart: on_failure"));
  run_in(home, kDev, "echo older > /note");
  take(home, kDev, {"--checkpoint"});
  run_in(home, kDev, "echo newer > /note; sync");
  const fs::path disk = disk_of(home, kDev);

  cut_power(home);
  home.checked({"ls"});
  await_return(home, 1);
  CHECK(run_in(home, kDev, "cat /note") == "newer");
  CHECK_THAT(home.space({"drift"}).out, contains("was gone when the agent started"));

  const std::string newest = id_of(take(home, kDev));
  crash_with_spoilt_disk(home);
  await_return(home, 2);
  CHECK(run_in(home, kDev, "cat /note") == "newer");
  CHECK(listed(home, "trigger", "recovery").size() == 1);
  CHECK_THAT(home.space({"drift"}).out, contains(newest));

  home.checked({"local", "down"});
  home.checked({"ls"});
  // Longer than the back-off that two recoveries have earned.
  for (const Deadline a_while(7s); a_while.pause(1s);) REQUIRE(home.sandbox(kDev)["state"] == "dead");
  home.checked({"apply", "--auto-approve"});
  fs::remove(disk);
  kill_vm(home, kDev);
  await_return(home, 3);
  CHECK(run_in(home, kDev, "cat /note") == "newer");
}

TEST_CASE(
    "slow: a boot that the node cuts short costs neither a snapshot nor a disk, and spoilt disks do not pile up") {
  const Home home;
  home.apply(dev_with("restart: on_failure, snapshots: {keep: 1}"));
  for (const char* script : {"echo oldest > /note", "echo older > /note"}) {
    run_in(home, kDev, script);
    take(home, kDev);
  }
  const fs::path former = disk_of(home, kDev).parent_path() / "disk.former";

  crash_with_spoilt_disk(home);
  wait_until("it tries the newest snapshot", [&] { return fs::exists(former); });
  kill_next_boot(home);
  await_return(home, 1);
  CHECK(run_in(home, kDev, "cat /note; echo newest > /note; sync") == "older");
  const Arguments set_aside = listed(home, "trigger", "recovery");
  CHECK(set_aside.size() == 1);

  // The console still ends with the words of the boots that could not mount.
  kill_vm(home, kDev);
  kill_next_boot(home);
  await_return(home, 2);
  CHECK(run_in(home, kDev, "cat /note") == "newest");

  crash_with_spoilt_disk(home);
  await_return(home, 3);
  CHECK(listed(home, "trigger", "recovery").size() == 1);
  CHECK(listed(home, "trigger", "recovery") != set_aside);
}

TEST_CASE("slow: a dead VM's disk pushes out no snapshot, and a recovery that is interrupted is still listed") {
  const Home home;
  home.apply(dev_with("state: running"));
  run_in(home, kDev, "echo saved > /note; sync");
  const auto fleet_with = [](const std::string& restart) {
    return std::string(kTiny) + "sandboxes: {dev: {template: tiny, snapshots: {disk_every: 1s, keep: 1}" + restart +
           "}, busy: {template: tiny, snapshots: {disk_every: 1s}}}";
  };
  home.apply(fleet_with(""));
  wait_until("it has a snapshot", [&] { return !listed(home, "address", kDev).empty(); });
  const fs::path disk = disk_of(home, kDev);
  crash_with_spoilt_disk(home);
  // The other's snapshots show that intervals have passed.
  for (int round = 0; round < 2; ++round) {
    const Arguments known = listed(home, "address", "sandbox.busy");
    run_in(home, "sandbox.busy", "echo more >> /note");
    wait_until("the other has a new one", [&] { return listed(home, "address", "sandbox.busy") != known; });
  }
  const Arguments kept = listed(home, "address", kDev);
  REQUIRE(kept.size() == 1);
  home.checked({"snapshot", "restore", kDev, kept[0]});
  REQUIRE(run_in(home, kDev, "cat /note") == "saved");

  home.apply(dev_with("restart: on_failure"));
  const std::string newest = id_of(take(home, kDev));
  fs::remove(disk);
  kill_vm(home, kDev);
  wait_until("it tries the snapshot", [&] { return fs::exists(disk); });
  kill_next_boot(home);
  await_return(home, 1);
  CHECK(last_recovery(home)["from"] == Json(newest));

  const std::string last = id_of(take(home, kDev));
  crash_with_spoilt_disk(home);
  const fs::path former = disk.parent_path() / "disk.former";
  const pid_t agent = home.agent_pid();
  wait_until("it tries the snapshot", [&] { return fs::exists(former); });
  kill(agent, SIGKILL);
  wait_until("the next agent has finished it",
             [&] { return home.sandbox(kDev)["state"] == "running" && !fs::exists(former); });
  CHECK(last_recovery(home)["from"] == Json(last));
}

TEST_CASE("slow: a sandbox that is replaced for its lost disk has its newest scheduled snapshot kept") {
  const Home home;
  home.apply(dev_with("state: running"));
  run_in(home, kDev, "echo saved > /note");
  home.apply(dev_with("snapshots: {disk_every: 1s}"));
  wait_until("it has a snapshot", [&] { return !listed(home).empty(); });
  fs::remove(disk_of(home, kDev));

  home.apply(dev_with("state: running"));
  CHECK(listed(home).empty());
  home.checked({"apply", "--auto-approve", "--restore", kDev});
  CHECK(run_in(home, kDev, "cat /note") == "saved");
}

}  // namespace
}  // namespace space::test
