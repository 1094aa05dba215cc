#include <fcntl.h>
#include <unistd.h>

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
  // As a power cut does, so that the next agent finds no VM.
  const auto cut_power = [&] {
    const auto vm = identify_process(from_json<pid_t>(home.sandbox(kDev)["pid"]));
    home.kill_agent();
    Process::adopt(vm.value()).value().kill();
  };

  cut_power();
  home.checked({"ls"});
  await_return(home, 1);
  CHECK(run_in(home, kDev, "cat /note") == "newer");
  CHECK_THAT(home.space({"drift"}).out, contains("was gone when the agent started"));

  const std::string newest = id_of(take(home, kDev));
  cut_power();
  const std::string zeros(4096, '\0');
  REQUIRE(pwrite(Fd::open(disk, O_WRONLY).get(), zeros.data(), zeros.size(), 0) > 0);
  home.checked({"ls"});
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

}  // namespace
}  // namespace space::test
