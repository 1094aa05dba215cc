#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "tests/e2e/firecracker/rig.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr const char* kCue = "cut the power now\n";
constexpr const char* kBefore = R"(
    templates:
      tiny: {from: {builtin: busybox}, memory: 192MiB, disk: 64MiB}
    sandboxes:
      old: {template: tiny})";
constexpr const char* kAfter = R"(
    templates:
      tiny: {from: {builtin: busybox}, memory: 192MiB, disk: 64MiB}
    sandboxes:
      old: {template: tiny}
      new: {template: tiny, count: 2})";

void check_power_cut(const Environment& settings) {
  Rig rig;
  rig.boot_to_test("e2e_firecracker", "[before-cut]", settings);
  rig.await_output(kCue);
  rig.cut_power();
  rig.boot_to_test("e2e_firecracker", "[after-cut]", settings);
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("slow: after a power cut in mid-apply on Firecracker the next apply converges, and synced files are there") {
  if (have_firecracker()) check_power_cut({{"SPACE_DRIVER", "firecracker"}});
}

TEST_CASE("slow: a power cut does no more harm on QEMU on KVM, with the store in an image") {
  check_power_cut({{"SPACE_DRIVER", "qemu"}, {"SPACE_STORE_SIZE", "4GiB"}});
}

TEST_CASE("slow: the rig's disk loses at a power cut what was written to it and not flushed") {
  // Far beyond what the empty file system uses.
  const std::string write = "yes | dd of=/dev/vda bs=4k count=1 iflag=fullblock oflag=direct status=none ";
  const std::string read = "dd if=/dev/vda bs=4k count=1 status=none ";
  Rig rig;
  rig.boot({"sh", "-ec", write + "seek=1M conv=fsync; " + write + "seek=1025K; echo written; sleep 1h"});
  rig.await_output("written");
  rig.cut_power();
  rig.boot({"sh", "-c", read + "skip=1M | wc -l; " + read + "skip=1025K | wc -l"});
  CHECK(rig.finish() == "2048\n0\n");
}

TEST_CASE("in the rig: a guest syncs a file while an apply is under way", "[.][before-cut]") {
  Home home(rig_home());
  home.apply(kBefore);
  home.write_manifest(kAfter);
  const fs::path machines = fs::path(home.environment().at("SPACE_HOME")) / "agent/machines";
  const size_t before = list_folder(machines).size();

  // The guest is told when to sync, so that the host writes nothing back of its own accord before the cut.
  const Pipe cue = Pipe::open();
  const Started writer = home.start({"exec", "sandbox.old", "--", "sh", "-c",
                                     "echo waiting; read x; echo synced | dd of=/note conv=fsync; echo done"},
                                    cue.reader.get());
  wait_until("the guest waits", [&] { return !writer.out().empty(); });
  const Started apply = home.start({"apply", "--auto-approve"});
  wait_until("the agent makes a sandbox", [&] { return list_folder(machines).size() > before; });
  apply.process.signal(SIGSTOP);
  write_all(cue.writer.get(), "\n");
  wait_until("the guest has synced", [&] { return writer.out().ends_with("done\n"); });

  write_all(STDOUT_FILENO, kCue);
  Deadline(kRigLimit).pause(kRigLimit);
  FAIL("the power was not cut");
}

TEST_CASE("in the rig: the apply that was cut is finished", "[.][after-cut]") {
  const Home home(rig_home());
  home.write_manifest(kAfter);
  CHECK_THAT(home.checked({"plan"}), contains("sandbox.new"));

  home.checked({"apply", "--auto-approve"});

  const Finished drift = home.space({"drift"});
  INFO(drift.out << drift.err);
  CHECK(drift.exit_code == 0);
  CHECK(home.exec("sandbox.old", "cat /note").out == "synced\n");
  CHECK(home.exec("sandbox.new[0]", "hostname").out == "new-0\n");
  CHECK(home.exec("sandbox.new[1]", "hostname").out == "new-1\n");
}

}  // namespace
}  // namespace space::test
