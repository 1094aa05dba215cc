#include "tests/e2e/harness/home.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <iostream>

#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "tests/e2e/harness/failures.hpp"
#include "tests/e2e/harness/leftovers.hpp"
#include "tests/e2e/harness/s3_server.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// Only there to end a hang.
constexpr Duration kCommandLimit = 15min;

std::string without_shared_indent(std::string_view text) {
  if (!text.starts_with('\n')) return std::string(text);
  const auto lines = split(text.substr(1), '\n');
  size_t indent = std::string_view::npos;
  for (const std::string_view line : lines) indent = std::min(indent, line.find_first_not_of(' '));
  std::string result;
  for (const std::string_view line : lines) result += fmt::format("{}\n", line.substr(std::min(indent, line.size())));
  if (trim(lines.back()).empty()) result.erase(result.find_last_not_of(" \n") + 1).push_back('\n');
  return result;
}

void require_exit(bool accepted, const Arguments& arguments, const Finished& finished) {
  if (accepted) return;
  FAIL(fmt::format("space {} exited with {}\n{}{}", join(arguments, " "), finished.exit_code, finished.out,
                   finished.err));
}

}  // namespace

Finished Started::finish() {
  const auto exit_code = process.wait(kCommandLimit);
  if (!exit_code) FAIL("the command did not end\n" << out() << err());
  return {.exit_code = *exit_code, .out = out(), .err = err()};
}

Home::Home(Environment environment)
    : path_(fs::canonical(root_.path()) / "home"),
      fleet_(path_.parent_path() / "fleet"),
      scratch_(path_.parent_path() / "scratch"),
      environment_(std::move(environment)),
      failures_before_(failed_assertions()) {
  // A developer's own settings must not turn a test on their real state.
  for (const char* name : {"SPACE_DATABASE_URL", "SPACE_SERVER", "SPACE_TOKEN", "SPACE_CA", "SPACE_STORE_SIZE",
                           "SPACE_KEEP_DISKS", "SPACE_OPERATOR_FILE", "SPACE_CREDENTIAL_KEY", "SPACE_DRIVER",
                           "SPACE_DISK_RATE", "SPACE_DISK_IOPS", "SPACE_NETWORK_RATE", "SPACE_LISTEN"}) {
    unsetenv(name);
  }
  for (const auto& [name, value] : aws_environment()) setenv(name.c_str(), value.c_str(), 1);
  const char* accelerator = std::getenv("SPACE_ACCEL");
  environment_.emplace("SPACE_ACCEL", accelerator != nullptr ? accelerator : "tcg");
  environment_.emplace("SPACE_HOME", path_);
  make_folders(fleet_);
  make_folders(scratch_);
}

Home::~Home() {
  try {
    tear_down();
  } catch (const std::exception& failure) {
    std::cerr << "cannot clear " << path_ << ": " << failure.what() << "\n";
  }
}

void Home::tear_down() {
  if (failed_assertions() > failures_before_ || std::uncaught_exceptions() > 0) {
    std::cerr << "--- the end of the agent's log\n" << last_lines(agent_log(), 60) << "\n---\n";
    std::cerr << "--- the end of the server's log\n" << last_lines(server_log(), 20) << "\n---\n";
  }
  const Undo clear_the_rest([this] { clear_leftovers(path_.parent_path()); });
  for (const ProcessIdentity& identity : started_) {
    if (auto process = Process::adopt(identity)) process->kill();
  }
  const Finished down = run(command({"local", "down"}), 3min);
  if (down.exit_code != 0) std::cerr << "space local down failed: " << down.err;
}

void Home::write(const fs::path& file, std::string_view text) const {
  make_folders((fleet_ / file).parent_path(), 0755);
  write_file(fleet_ / file, without_shared_indent(text), 0644);
}

void Home::write_manifest(std::string_view text) const {
  const std::string body = without_shared_indent(text);
  const bool named = ("\n" + body).find("\nfleet:") != std::string::npos;
  write_file(fleet_ / "fleet.yaml", (named ? "" : "version: 1\nfleet: test\n") + body, 0644);
}

Spawn Home::command(const Arguments& arguments) const {
  Spawn spawn{.argv = {build_folder() / "space"}, .env = environment_, .cwd = fleet_};
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());
  return spawn;
}

Finished Home::space(const Arguments& arguments, std::string_view input) const {
  return run(command(arguments), kCommandLimit, input);
}

std::string Home::checked(const Arguments& arguments, std::string_view input) const {
  Finished finished = space(arguments, input);
  require_exit(finished.exit_code == 0, arguments, finished);
  return std::move(finished.out);
}

Json Home::json(Arguments arguments) const {
  arguments.insert(arguments.end(), {"--format", "json"});
  const Finished finished = space(arguments);
  require_exit(finished.exit_code == 0 || finished.exit_code == 2, arguments, finished);
  return Json::parse(finished.out);
}

Finished Home::apply(std::string_view manifest) const {
  write_manifest(manifest);
  const Arguments arguments = {"apply", "--auto-approve"};
  Finished finished = space(arguments);
  require_exit(finished.exit_code == 0, arguments, finished);
  return finished;
}

Finished Home::exec(const std::string& address, const std::string& script, std::string_view input) const {
  return space({"exec", address, "--", "sh", "-c", script}, input);
}

Started Home::start(const Arguments& arguments, int in) {
  const fs::path out_file = path_.parent_path() / fmt::format("{}.out", started_.size());
  const fs::path err_file = path_.parent_path() / fmt::format("{}.err", started_.size());
  const Fd out = Fd::open(out_file, O_WRONLY | O_CREAT);
  const Fd err = Fd::open(err_file, O_WRONLY | O_CREAT);
  Spawn spawn = command(arguments);
  spawn.in = in;
  spawn.out = out.get();
  spawn.err = err.get();
  Process process = Process::spawn(spawn);
  started_.push_back(process.identity());
  return {.process = std::move(process), .out_file = out_file, .err_file = err_file};
}

Json Home::sandbox(std::string_view address) const {
  const Json sandboxes = json({"ls"});
  for (const Json& entry : sandboxes.items()) {
    if (entry["address"] == Json(address)) return entry;
  }
  FAIL("space ls does not list " << address << ": " << sandboxes.dump());
  return {};
}

pid_t Home::agent_pid() const {
  const Json pid = json({"local", "status"})["agent"]["pid"];
  if (pid.is_null()) FAIL("the agent is not running");
  return static_cast<pid_t>(pid.as_integer());
}

void Home::kill_agent() const { Process::adopt(identify_process(agent_pid()).value()).value().kill(); }

fs::path Home::agent_data() const { return path_ / "agent"; }

std::string Home::agent_log() const { return read_file_if_present(path_ / "agent.log").value_or(""); }

pid_t Home::server_pid() const {
  const Json pid = json({"local", "status"})["server_pid"];
  if (pid.is_null()) FAIL("the server is not running");
  return static_cast<pid_t>(pid.as_integer());
}

void Home::kill_server() const { Process::adopt(identify_process(server_pid()).value()).value().kill(); }

std::string Home::server_log() const { return read_file_if_present(path_ / "server.log").value_or(""); }

std::string Home::database_url() const {
  if (environment_.contains("SPACE_DATABASE_URL")) return environment_.at("SPACE_DATABASE_URL");
  const Json url = json({"local", "status"})["database"]["url"];
  if (url.is_null()) FAIL("the database is not running");
  return url.as_string();
}

}  // namespace space::test
