#include "tests/e2e/planner/fixtures.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "planner/state/session.hpp"
#include "tests/e2e/harness/leftovers.hpp"

namespace space::test {
namespace {

Process spawn_on(const Fd& terminal, Spawn spawn) {
  check_errno(unlockpt(terminal.get()), "unlock a terminal");
  const Fd far_end(check_errno(ioctl(terminal.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open a terminal"));
  spawn.in = spawn.out = spawn.err = far_end.get();
  spawn.env.emplace("TERM", "xterm");
  spawn.env.emplace("NO_COLOR", "");
  return Process::spawn(spawn);
}

}  // namespace

Environment without_vms() { return {{"SPACE_ACCEL", "none"}}; }

std::string fleet_of(int sandboxes) {
  return fmt::format(
      "templates: {{tiny: {{from: {{builtin: busybox}}, memory: 128MiB}}}}\n"
      "sandboxes: {{dev: {{template: tiny, count: {}}}}}\n",
      sandboxes);
}

Lines planned_changes(const Home& home) {
  const Json plan = home.json({"plan"});
  Lines changes;
  for (const Json& change : plan["changes"].items()) {
    changes.push_back(change["action"].as_string() + " " + change["address"].as_string());
  }
  return changes;
}

size_t running_vms(const Home& home) {
  return std::ranges::count_if(services_in(home.path()), [](const ProcessIdentity& process) {
    return read_file_if_present(fs::path("/proc") / std::to_string(process.pid) / "comm")
        .value_or("")
        .starts_with("qemu");
  });
}

void check_in_step(const Home& home) {
  const Finished plan = home.space({"plan", "--detailed-exitcode"});
  const Finished drift = home.space({"drift"});
  INFO(plan.out << plan.err << drift.out << drift.err);
  CHECK(plan.exit_code == 0);
  CHECK(drift.exit_code == 0);
}

std::string refusal_of(const Home& home, const Arguments& arguments) {
  const Finished run = home.space(arguments);
  INFO(run.out << run.err);
  CHECK(run.exit_code == 1);
  return run.err;
}

Lines sql(const std::string& url, const std::string& statement) {
  Lines column;
  planner::Session(url).write([&](const planner::Query& query) {
    for (const planner::Row& row : query(statement, {})) column.push_back(row.at(0));
  });
  return column;
}

OnTerminal::OnTerminal(const Home& home, const Arguments& arguments)
    : terminal_(Fd::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK)),
      process_(spawn_on(terminal_, home.command(arguments))) {}

void OnTerminal::type(std::string_view text) const { write_all(terminal_.get(), text); }

void OnTerminal::expect(const std::string& text) {
  wait_until("the terminal shows " + text, [&] {
    const bool alive = process_.alive();
    read_screen();
    return !alive || screen_.find(text) != std::string::npos;
  });
  REQUIRE_THAT(screen_, contains(text));
}

int OnTerminal::finish() {
  std::optional<int> exit_code;
  wait_until("the command ends", [&] {
    exit_code = process_.wait(0ms);
    read_screen();
    return exit_code.has_value();
  });
  return *exit_code;
}

void OnTerminal::read_screen() {
  std::array<char, 4096> buffer{};
  for (ssize_t length = 0; (length = read(terminal_.get(), buffer.data(), buffer.size())) > 0;) {
    screen_.append(buffer.data(), length);
  }
}

FrozenAgent::FrozenAgent(pid_t pid) : agent_(Process::adopt(identify_process(pid).value()).value()) {
  agent_.signal(SIGSTOP);
}

FrozenAgent::~FrozenAgent() { agent_.signal(SIGCONT); }

}  // namespace space::test
