#include "guest/protocol/lifecycle.hpp"

#include <fmt/core.h>

#include "agent/vm/guest_services.hpp"
#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace guest;

// Starts a command that writes to the disk, and waits until the freeze has stopped it.
wire::GuestProcess blocked_writer(BareVm& vm) {
  wire::GuestProcess writer = vm.start("echo $$ >/run/writer; echo x >>/log");
  wait_until("the writer to block", [&] {
    return vm.shell("cat /proc/$(cat /run/writer)/wchan 2>&-; true").find("percpu") != std::string::npos;
  });
  vm.shell("rm /run/writer");
  return writer;
}

TEST_CASE("a frozen disk is clean, stops writers alone, and thaws whatever happens") {
  BareVm vm;
  vm.boot_busybox();
  agent::Guest& guest = vm.guest();
  vm.shell("echo unsynced >/note");

  const std::string first = guest.freeze(1min, kLimit);
  CHECK(run({.argv = {"e2fsck", "-fn", vm.disk()}}, kLimit).exit_code == 0);
  CHECK_THAT(run_checked({.argv = {"debugfs", "-R", "cat /note", vm.disk()}}, kLimit), contains("unsynced"));
  wire::GuestProcess writer = blocked_writer(vm);
  guest.disconnect();
  guest.take_identity({"frozen", std::string(32, 'a')}, kLimit);
  CHECK(vm.ask(Freeze{.id = first}).frozen);
  CHECK(error_of([&] { guest.freeze(1min, kLimit); }).code() == "busy");
  CHECK_FALSE(guest.thaw("another", kLimit).held);
  const agent::ThawReport report = guest.thaw(first, kLimit);
  CHECK(report.held);
  CHECK(report.stopped > 0us);
  CHECK(guest.thaw(first, kLimit).held);
  CHECK(finish(writer).exit_code == 0);
  CHECK(error_of([&] { vm.ask(Freeze{.id = first}); }).code() == "freeze_failed");

  const std::string forgotten = guest.freeze(1s, kLimit);
  vm.shell("echo x >>/log");
  CHECK_FALSE(guest.thaw(forgotten, kLimit).held);

  const std::string killed = guest.freeze(1min, kLimit);
  vm.shell("kill -9 $(cat /sys/fs/cgroup/tasks/*/cgroup.procs); echo x >>/log");
  CHECK_FALSE(guest.thaw(killed, kLimit).held);

  vm.ask(Freeze{.id = "called off", .limit_ms = kMaxFreezeMs});
  vm.ask(Thaw{"called off"});
  vm.shell("echo x >>/log");
  wait_until("its task to end", [&] { return vm.shell("cat /sys/fs/cgroup/tasks/*/cgroup.procs; true").empty(); });

  vm.shell("fsfreeze --freeze /");
  const Error refusal = error_of([&] { guest.freeze(1min, kLimit); });
  CHECK(refusal.code() == "freeze_failed");
  CHECK_THAT(refusal.cause(), contains("busy"));
  vm.shell("fsfreeze --unfreeze /");

  const std::string mark = guest.work_mark(kLimit);
  guest.sync(kLimit);
  guest.thaw(guest.freeze(1min, kLimit), kLimit);
  CHECK(guest.work_mark(kLimit) == mark);
  vm.shell("true");
  CHECK(guest.work_mark(kLimit) != mark);
}

void await(BareVm& vm, const wire::Services& services, const wire::CommandDefaults& defaults = {}) {
  agent::start_services(vm.guest(), services, defaults, kLimit);
  agent::await_services(vm.guest(), services, defaults, [](const std::string&) {}, {});
}

void check_failing_services(BareVm& vm) {
  const auto cause_of = [&](const std::string& name, const wire::Service& service) {
    const Error error = error_of([&] { await(vm, {{name, service}}); });
    CHECK(error.code() == "service_failed");
    return error.cause();
  };
  CHECK_THAT(cause_of("typo", {.command = "no-such-program", .ready_port = 1, .ready_timeout = 3600}),
             contains("the service typo could not run, and exited with code 127") && contains("not found"));
  CHECK_THAT(cause_of("deaf", {.command = "sleep 1000", .ready_port = 81, .ready_timeout = 1}),
             contains("was not ready after 1s: nothing listens on port 81"));
  CHECK_THAT(cause_of("lost", {.command = "sleep 1000", .ready_port = 80, .ready_path = "/no", .ready_timeout = 1}),
             contains("GET /no on port 80 got"));

  const wire::Services crashing{{"crash", {.command = R"(printf '\033[2Jboom\n'; exit 3)", .ready_timeout = 1}}};
  agent::start_services(vm.guest(), crashing, {}, kLimit);
  wait_until("the pauses to grow", [&] { return vm.describe("service.crash").restarts >= 3; });
  CHECK_THAT(cause_of("crash", crashing.at("crash")), contains("\\x1b[2Jboom") && contains("exited with code 3"));
  CHECK(vm.describe("service.crash").restarts < 12);
}

TEST_CASE("services become ready, start again with the sandbox's variables, and stay down after a halt") {
  BareVm vm;
  vm.boot_busybox();
  vm.shell("echo up >/index.html");
  const wire::Services services{
      {"web", {.command = "httpd -f -p 80 -h /", .ready_port = 80, .ready_path = "/", .ready_timeout = 180}},
      {"worker",
       {.command = "echo $(id -u) $PWD $A $B $C; setsid sleep 999 & exec 3>>held; sleep 1000",
        .defaults = {.user = "7", .workdir = "/tmp", .env = {{"C", "own"}}},
        .ready_command = "[ $C = own -a -e held ]",
        .ready_timeout = 180}}};
  await(vm, services, {.env = {{"A", "template"}, {"B", "template"}}});
  await(vm, services);
  CHECK(agent::missing_services(vm.guest(), services, kLimit).empty());
  CHECK_FALSE(vm.guest().activity(kLimit).busy());
  const std::string first_run = "7 /tmp template template own\n";
  CHECK(vm.output_of("service.worker") == first_run);

  vm.shell("date -s 2001-01-01 >/dev/null");
  vm.guest().assign("rehearsal", {{"A", "rehearsal"}}, kLimit);
  vm.guest().assign("claimed", {{"B", "caller"}, {"C", "caller"}}, kLimit);
  CHECK(vm.shell("hostname; cat /etc/hostname; grep -c 'claimed\\|rehearsal' /etc/hosts") == "claimed\nclaimed\n1\n");
  CHECK(vm.shell("date +%Y") != "2001\n");

  vm.ask(Release{"service.worker"});
  vm.shell(fmt::format("kill -9 {}", vm.describe("service.worker").pid));
  wait_until("the restart", [&] { return vm.output_of("service.worker").ends_with("caller own\n"); });
  CHECK(vm.output_of("service.worker") ==
        first_run + "space: the service exited with code 137, and starts again\n7 /tmp template caller own\n");
  CHECK(vm.describe("service.worker").restarts == 1);
  wait_until("one run to be left", [&] { return vm.shell("ps -o args | grep -c '^sleep 999'; true") == "1\n"; });

  check_failing_services(vm);

  vm.guest().halt(kLimit);
  vm.shell("sleep 0.5");
  CHECK(vm.describe("service.web").exit);
  CHECK(vm.describe("service.web").restarts == 0);
}

}  // namespace
}  // namespace space::test
