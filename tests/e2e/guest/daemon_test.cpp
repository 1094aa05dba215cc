#include <fmt/core.h>

#include <csignal>

#include "guest/protocol/frames.hpp"
#include "support/base/unix_socket.hpp"
#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace guest;

void await_no_sleepers(BareVm& vm) {
  wait_until("the sleepers to end", [&] { return vm.shell("pidof sleep; true").empty(); });
}

std::string read_to_end(BareVm& vm, const std::string& id) {
  std::string out;
  while (true) {
    const Output output = vm.ask(Read{.id = id, .out_offset = out.size(), .wait_ms = kMaxWaitMs});
    out += output.out;
    if (output.exit) return out;
  }
}

TEST_CASE("a repeated call changes nothing, wherever the connection is cut") {
  BareVm vm;
  vm.boot_busybox();
  const Start start{.id = "p", .argv = {"sh", "-c", "echo once >>/starts; cat"}};
  vm.ask(start);
  vm.ask(start);

  std::string expected;
  for (size_t cut = 0;; ++cut) {
    const Write write{.id = "p", .offset = expected.size(), .bytes = fmt::format("{:03} {}\n", cut, kMarker)};
    FrameWriter connection;
    connection.restart();
    connection.add(Kind::kHello, 0, encode(Hello{.nonce = "cut"}));
    connection.add(Kind::kCall, 1, encode(Call{"read", 2 * kReplyCredit, encode(Read{.id = "p"})}));
    connection.add(Kind::kCall, 2, encode(Call{"write", kReplyCredit, encode(write)}));
    if (cut > connection.unsent().size()) break;
    vm.guest().disconnect();
    send_with_fds(vm.dial().get(), connection.unsent().substr(0, cut), {}, kLimit);

    expected += write.bytes;
    REQUIRE(vm.ask(write).received == expected.size());
    REQUIRE(vm.ask(write).received == expected.size());
  }

  CHECK(error_of([&] { vm.ask(Write{.id = "p", .offset = expected.size() + 1, .bytes = "gap"}); }).code() ==
        "bad_offset");
  vm.ask(Write{.id = "p", .offset = expected.size(), .last = true});
  CHECK(read_to_end(vm, "p") == expected);
  CHECK(error_of([&] { vm.ask(Read{.id = "p", .out_offset = expected.size() + 1}); }).code() == "bad_offset");
  CHECK(vm.shell("cat /starts") == "once\n");
  vm.ask(Release{"p"});
  vm.ask(Release{"p"});
  CHECK(error_of([&] { vm.ask(Read{.id = "p"}); }).code() == "no_such_process");
}

TEST_CASE("the daemon signals, kills, reaps and forgets processes") {
  BareVm vm;
  vm.boot_busybox();

  wire::GuestProcess trapping = vm.start("trap 'echo caught; exit 7' USR1; echo ready; while :; do sleep 1; done");
  await_output(trapping, "ready");
  trapping.signal(SIGUSR1, kLimit);
  const Finished trapped = finish(trapping);
  CHECK(trapped.out == "caught\n");
  CHECK(trapped.exit_code == 7);

  wire::GuestProcess tree = vm.start("(setsid sleep 1000 &); trap '' TERM; echo ready; sleep 1000");
  await_output(tree, "ready");
  tree.kill(kLimit);
  CHECK(finish(tree).exit_code == 128 + SIGKILL);
  await_no_sleepers(vm);

  // What is left in the background may go on writing.
  vm.shell("mkfifo /go; (cat /go; echo late; touch /survived) &");
  vm.shell("echo >/go");
  wait_until("the child to survive its write", [&] { return vm.shell("ls /").find("survived") != std::string::npos; });

  vm.ask(Start{.id = "abandoned", .argv = {"sleep", "1000"}, .lease_ms = 100});
  wait_until("the cgroups to go", [&] { return vm.shell("ls -d /sys/fs/cgroup/workload/*/ | wc -l") == "1\n"; });
  CHECK(error_of([&] { vm.ask(Read{.id = "abandoned"}); }).code() == "no_such_process");
  CHECK(vm.shell("grep -l '^State:.Z' /proc/*/status 2>/dev/null; true").empty());
}

TEST_CASE("slow: a guest with the most commands, all unread, refuses one more and still serves") {
  BareVm vm(256);
  vm.boot_busybox();
  wire::GuestProcess reader = vm.start("read go; seq 100000");
  for (int count = 1; count < 256; ++count) vm.ask(Start{.id = std::to_string(count), .argv = {"cat", "/dev/zero"}});

  CHECK(error_of([&] { vm.start("true"); }).code() == "too_many_processes");
  vm.guest().sync(kLimit);
  reader.write("\n", kLimit);
  CHECK(finish(reader).out.size() == 588895);
  CHECK(vm.shell("echo room") == "room\n");
}

TEST_CASE("the daemon answers while the workload takes all memory or processor") {
  BareVm vm;
  vm.boot_busybox();

  CHECK(vm.shell("for folder in /dev/shm /run; do cat /dev/zero >$folder/full; done 2>&1 | grep -c 'No space'") ==
        "2\n");
  wire::GuestProcess hog = vm.start("exec tail /dev/zero");
  CHECK(finish(hog).exit_code == 128 + SIGKILL);
  wire::GuestProcess hogs = vm.start("while :; do dd if=/dev/zero of=/dev/null bs=100M count=1; echo killed; done");
  await_output(hogs, "killed");
  vm.guest().take_identity({"squeezed", std::string(32, 'a')}, kLimit);
  CHECK(vm.shell("hostname") == "squeezed\n");
  hogs.release(kLimit);

  wire::GuestProcess spinners = vm.start("for i in $(seq 20); do while :; do :; done & done; echo on; wait");
  await_output(spinners, "on");
  CHECK(vm.shell("echo still here") == "still here\n");
  spinners.kill(kLimit);
  CHECK(finish(spinners).exit_code == 128 + SIGKILL);
}

TEST_CASE("a fork bomb in a guest leaves the daemon answering, and a kill ends it") {
  BareVm vm;
  vm.boot_busybox();
  wire::GuestProcess bomb = vm.start("exec 2>&1; bomb() { while :; do bomb & done; }; bomb & exec sleep 1000");
  // It runs out of pids or of memory, whichever comes first.
  wait_until("the bomb to meet a limit", [&] {
    const Output output = bomb.read(kLimit);
    return !output.out.empty() || output.exit;
  });

  vm.guest().sync(kLimit);
  bomb.kill(kLimit);
  bomb.release(kLimit);

  wait_until("the bomb to end", [&] { return vm.shell("ls -d /sys/fs/cgroup/workload/*/ | wc -l") == "1\n"; });
}

}  // namespace
}  // namespace space::test
