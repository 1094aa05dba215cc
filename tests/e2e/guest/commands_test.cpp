#include "guest/protocol/commands.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <future>

#include "tests/e2e/guest/bare_vm.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace guest;
using guest::Spawn;

Spawn script(const std::string& id, const std::string& text, Follow follow = {}) {
  return {.start = {.id = id, .argv = {"sh", "-c", text}}, .follow = std::move(follow)};
}

struct Transcript {
  std::string out;
  std::string err;
  uint64_t missed = 0;
  Page last;
};

Transcript follow_to_end(BareVm& vm, Follow follow) {
  Transcript seen;
  follow.wait_ms = kMaxLongWaitMs;
  for (const Deadline deadline(kLimit); !seen.last.exit; deadline.check("following a command")) {
    seen.last = vm.ask(follow);
    seen.missed += seen.last.missed;
    follow.offset += seen.last.missed;
    for (const Piece& piece : seen.last.pieces) {
      (piece.stream == Piece::kStdout ? seen.out : seen.err) += piece.bytes;
      follow.offset += piece.bytes.size();
    }
  }
  return seen;
}

void await_exit(BareVm& vm, const std::string& id) {
  wait_until(id + " to exit", [&] { return vm.describe(id).exit.has_value(); });
}

void check_one_round_trip(BareVm& vm) {
  Spawn spawn = script("quick", "echo once >>/starts; cat; exit 3", {.wait_ms = kMaxLongWaitMs, .gather = true});
  spawn.input = std::string("a\0\xff", 3);
  spawn.last = true;
  spawn.tag = "mine";
  for (int repeat = 0; repeat < 2; ++repeat) {
    const Page page = vm.ask(spawn);
    REQUIRE(page.pieces.size() == 1);
    CHECK(page.pieces[0].bytes == spawn.input);
    CHECK(page.exit->code == 3);
  }
  CHECK(vm.shell("cat /starts") == "once\n");

  const ProcessInfo info = vm.describe("quick");
  CHECK(info.argv == spawn.start.argv);
  CHECK(info.tag == "mine");
  CHECK(info.pid > 1);
  CHECK(info.ended_ms >= info.started_ms);
  CHECK(info.output_end == 3);
  CHECK(vm.ask(Follow{.id = "quick", .offset = 2}).pieces.at(0).bytes == "\xff");
  CHECK(error_of([&] { vm.ask(Follow{.id = "quick", .offset = 4}); }).code() == "bad_offset");
  vm.ask(Release{"quick"});
  CHECK(error_of([&] { vm.describe("quick"); }).code() == "no_such_process");
}

void check_order_and_input(BareVm& vm) {
  vm.ask(script("talk", "while read -r stream word; do echo $word >&$stream; done"));
  uint64_t offset = 0;
  for (const std::string line : {"1 one\n", "2 two\n", "1 six\n"}) {
    const Append append{.id = "talk", .key = line, .bytes = line};
    CHECK(vm.ask(Append{.id = "talk", .key = line, .bytes = line.substr(0, 3)}).received == 3);
    CHECK(vm.ask(append).received == line.size());
    CHECK(vm.ask(append).received == line.size());
    offset += vm.ask(Follow{.id = "talk", .offset = offset, .wait_ms = kMaxLongWaitMs}).pieces.at(0).bytes.size();
  }
  CHECK(error_of([&] { vm.ask(Append{.id = "talk", .key = "new", .offset = 1}); }).code() == "bad_offset");
  CHECK(vm.guest().activity(kLimit).commands == 1);
  CHECK(vm.ask(Append{.id = "talk", .key = "end", .last = true}).closed);
  await_exit(vm, "talk");

  std::string order;
  for (const Piece& piece : vm.ask(Follow{.id = "talk"}).pieces)
    order += fmt::format("{}:{}", piece.stream, piece.bytes);
  CHECK(order == "1:one\n2:two\n1:six\n");
  CHECK_FALSE(vm.guest().activity(kLimit).busy());
}

void check_signals_and_terminals(BareVm& vm) {
  vm.ask(script("trap", "trap 'echo caught' USR1; echo ready; while :; do read x; echo read $x; done 2>&-",
                {.wait_ms = kMaxLongWaitMs}));
  // BusyBox's `read` sleeps through a signal that comes just before it blocks.
  const std::string state = fmt::format("cut -d' ' -f3 /proc/{}/stat", vm.describe("trap").pid);
  wait_until("the shell to block", [&] { return vm.shell(state) == "S\n"; });
  const SignalOnce signal{"trap", "first", SIGUSR1};
  vm.ask(signal);
  wait_until("the trap", [&] { return vm.output_of("trap").find("caught") != std::string::npos; });
  vm.ask(signal);
  vm.ask(Append{.id = "trap", .key = "first", .bytes = "on\n"});
  wait_until("the line", [&] { return vm.output_of("trap").find("read on") != std::string::npos; });
  vm.ask(Kill{"trap"});
  const Transcript trapped = follow_to_end(vm, {.id = "trap"});
  CHECK(trapped.out.find("caught") == trapped.out.rfind("caught"));
  CHECK(trapped.last.signal == SIGKILL);

  Spawn terminal = script("terminal", "read x; stty size; id -u; sleep 1000");
  terminal.start.terminal = TerminalSize{};
  terminal.start.user = "1234";
  vm.ask(terminal);
  vm.ask(Resize{"terminal", {50, 132}});
  vm.ask(Append{.id = "terminal", .key = "enter", .bytes = "\n"});
  wait_until("the size", [&] { return vm.output_of("terminal") == "\r\n50 132\r\n1234\r\n"; });
  CHECK(vm.describe("terminal").terminal);
  vm.ask(Append{.id = "terminal", .key = "interrupt", .bytes = "\x03"});
  CHECK(follow_to_end(vm, {.id = "terminal"}).last.exit->code == kExitSignalBase + SIGINT);

  vm.ask(Spawn{.start = {.id = "late", .argv = {"sleep", "1000"}, .timeout_ms = 50}});
  CHECK(follow_to_end(vm, {.id = "late"}).last.exit->timed_out);
  vm.ask(Spawn{.start = {.id = "missing", .argv = {"no-such-program"}}});
  const Transcript missing = follow_to_end(vm, {.id = "missing"});
  CHECK(missing.last.exit->code == kExitNotFound);
  CHECK_THAT(missing.err, contains("command not found"));
}

TEST_CASE("a spawned command is started once, and is read, fed and signalled by anyone") {
  BareVm vm;
  vm.boot_busybox();

  check_one_round_trip(vm);
  check_order_and_input(vm);
  check_signals_and_terminals(vm);

  std::vector<std::string> ids;
  for (const ProcessInfo& info : vm.ask(ListProcesses{}).processes) ids.push_back(info.id);
  CHECK(ids == std::vector<std::string>{"talk", "trap", "terminal", "late", "missing"});
  CHECK(error_of([&] { vm.ask(script("service.web", "true")); }).code() == "bad_request");
  CHECK(error_of([&] { vm.ask(Spawn{.start = {.id = "task", .task = "task.halt"}}); }).code() == "bad_request");
  wait_until("the cgroups to go", [&] { return vm.shell("ls -d /sys/fs/cgroup/workload/*/ | wc -l") == "1\n"; });
}

TEST_CASE("a command waits for an attached reader, and drops its oldest output for no other") {
  BareVm vm;
  const std::string content = noise(3 * kWindowSize);
  write_file(vm.root() / "noise", content);
  vm.boot_busybox();
  const Follow attached{.reader = "slow", .hold_ms = kMaxHoldMs, .max_bytes = 0};
  const auto spawn_until_stalled = [&](const std::string& id) {
    vm.ask(script(id, "cat /noise", attached));
    wait_until(id + " to stall", [&] { return vm.describe(id).output_end >= kWindowSize / 2; });
    vm.shell("cat /noise >/dev/null");
    CHECK(vm.describe(id).output_end == kWindowSize / 2);
  };

  spawn_until_stalled("held");
  const Transcript whole = follow_to_end(vm, {.id = "held", .reader = "slow"});
  CHECK(whole.missed == 0);
  CHECK((whole.out == content));

  const Transcript late = follow_to_end(vm, {.id = "held"});
  CHECK(late.out.size() >= kWindowSize);
  CHECK(late.out.size() <= kWindowSize + (32 << 10));
  CHECK((late.out == content.substr(late.missed)));

  spawn_until_stalled("detached");
  vm.ask(Detach{"detached", "slow"});
  await_exit(vm, "detached");

  spawn_until_stalled("vanished");
  vm.ask(Follow{.id = "vanished", .reader = "slow", .hold_ms = 10, .max_bytes = 0});
  await_exit(vm, "vanished");

  for (int count = 0; count < 10; ++count) vm.ask(script(std::to_string(count), "head -c 1500000 /noise"));
  wait_until("all to exit", [&] { return !vm.guest().activity(kLimit).busy(); });
  uint64_t kept = 0;
  for (const ProcessInfo& info : vm.ask(ListProcesses{}).processes) {
    kept += info.output_end - info.output_start;
    CHECK(info.output_end - info.output_start > kWindowSize / 4);
  }
  CHECK(kept <= kAllWindowsSize);
}

TEST_CASE("hundreds of idle readers cost the daemon nothing, and all get the next output") {
  constexpr int kReaders = 500;
  BareVm vm;
  vm.boot_busybox();
  vm.ask(script("quiet", "cat"));
  // The daemon's processor time, in nanoseconds.
  const auto cost_of_pings = [&] {
    const int64_t before = std::stoll(vm.shell("cat /proc/1/schedstat"));
    for (int count = 0; count < 1000; ++count) vm.guest().ping(kLimit);
    return std::stoll(vm.shell("cat /proc/1/schedstat")) - before;
  };
  const int64_t alone = cost_of_pings();

  std::atomic<int> attached = 0;
  std::vector<std::future<std::string>> readers;
  readers.reserve(kReaders);
  for (int index = 0; index < kReaders; ++index) {
    readers.push_back(std::async(std::launch::async, [&, index] {
      Follow follow{.id = "quiet", .reader = std::to_string(index)};
      vm.ask(follow);
      ++attached;
      return follow_to_end(vm, follow).out;
    }));
  }
  wait_until("the readers", [&] { return attached == kReaders; });
  const int64_t in_company = cost_of_pings();
  vm.ask(Append{.id = "quiet", .key = "all", .bytes = "news", .last = true});

  for (auto& reader : readers) REQUIRE(reader.get() == "news");
  // A look at each waiting call for each ping would cost dozens of times as much.
  CHECK(in_company < 8 * alone);
}

TEST_CASE("slow: commands that have exited never block new ones, and one with a reader is forgotten last") {
  BareVm vm;
  vm.boot_busybox();
  vm.ask(script("read-later", "echo kept", {.reader = "slow", .hold_ms = kMaxHoldMs, .max_bytes = 0}));

  for (size_t count = 0; count < kMaxExited + 20; ++count) {
    vm.ask(Spawn{.start = {.id = std::to_string(count), .argv = {"true", std::string(2 * kMaxListedArgv, 'x')}}});
    REQUIRE(follow_to_end(vm, {.id = std::to_string(count)}).last.exit->code == 0);
  }

  CHECK(vm.ask(ListProcesses{}).processes.size() == kMaxExited);
  CHECK(error_of([&] { vm.describe("0"); }).code() == "no_such_process");
  CHECK(vm.output_of("read-later") == "kept\n");
}

TEST_CASE("slow: 100 MB reach an attached reader whole, across broken connections") {
  BareVm vm;
  const std::string block = noise(1'000'000);
  write_file(vm.root() / "noise", block);
  vm.boot_busybox();
  Follow follow{.id = "big", .reader = "only", .hold_ms = kMaxHoldMs, .max_bytes = 0};
  vm.ask(script("big", "cat $(yes /noise | head -n 100)", follow));

  follow.wait_ms = kMaxLongWaitMs;
  follow.max_bytes = kChunkSize;
  const std::string twice = block + block;
  for (int count = 1;; ++count) {
    if (count % 100 == 0) vm.guest().disconnect();
    const Page page = vm.ask(follow);
    REQUIRE(page.missed == 0);
    for (const Piece& piece : page.pieces) {
      REQUIRE(twice.compare(follow.offset % block.size(), piece.bytes.size(), piece.bytes) == 0);
      follow.offset += piece.bytes.size();
    }
    if (page.exit) break;
  }
  CHECK(follow.offset == 100 * block.size());
}

}  // namespace
}  // namespace space::test
