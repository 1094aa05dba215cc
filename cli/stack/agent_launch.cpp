#include "cli/stack/agent_launch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "cli/stack/agent_record.hpp"
#include "cli/stack/tls_files.hpp"
#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr Duration kStartLimit = 5min;
constexpr Duration kPasswordLimit = 5min;

Process spawn_agent(const Home& home, const AgentLaunch& launch, const Fd& records, const ServiceLog& log) {
  const TlsFiles tls = agent_tls_files(home);
  Spawn spawn{.argv = {program_path(), "agent", "--data", home.agent_data(), "--listen", "127.0.0.1:0", "--tls-ca",
                       tls.ca, "--tls-cert", tls.certificate, "--tls-key", tls.key},
              .env = launch.environment,
              .inherit_env = false,
              .cwd = "/",
              .out = records.get(),
              .err = log.fd(),
              .own_session = true};
  if (const char* path = std::getenv("PATH")) spawn.env["PATH"] = path;
  return Process::spawn(spawn);
}

// Its VMs and gateways run on, for the next agent to adopt. That one keeps the settings which it is not given anew.
void end_outdated_agent(const Home& home, AgentLaunch& launch) {
  const auto running = running_agent(home);
  auto process = running && running->is_outdated() ? Process::adopt(running->process) : std::nullopt;
  if (!process) return;
  const std::string settings = read_file(fmt::format("/proc/{}/environ", process->pid()));
  for (const std::string_view setting : split(settings, '\0')) {
    const size_t equals = setting.find('=');
    if (equals != std::string_view::npos)
      launch.environment.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
  process->signal(SIGTERM);
  if (!process->wait(kStartLimit)) throw Error("timeout", "the agent of an earlier release has not ended");
}

}  // namespace

void launch_agent(AgentLaunch launch) {
  const Home home(launch.home);
  end_outdated_agent(home, launch);
  const Deadline deadline(kStartLimit);
  const std::string doing = "waiting for the agent, whose log is " + home.agent_log().string();
  const Fd records = Fd::open(home.agent_records(), O_WRONLY | O_APPEND | O_NOFOLLOW);
  // The holder is an agent that a killed command began to start, or one that is just ending.
  for (; !try_lock(records); deadline.pause(20ms)) {
    if (running_agent(home)) return;
    deadline.check(doing);
  }
  // Ends a line that a power cut left unfinished.
  write_all(records.get(), "\n");
  const ServiceLog log(home.agent_log());
  Process agent = spawn_agent(home, launch, records, log);
  while (!running_agent(home)) {
    if (agent.wait(5ms)) {
      throw Error("agent_failed", "the agent did not start:\n" + log.news(),
                  "run `space doctor`; the agent's log is " + home.agent_log().string());
    }
    deadline.check(doing);
  }
}

bool has_root_at_hand() {
  return geteuid() == 0 || (find_program("sudo") && run({.argv = {"sudo", "-n", "true"}}, 60s).exit_code == 0);
}

void launch_agent_as_root(const AgentLaunch& launch) {
  // Made here, so that they are the user's to read.
  const Home home(launch.home);
  const ServiceLog log(home.agent_log());
  Fd::open(home.agent_records(), O_WRONLY | O_CREAT);
  if (geteuid() == 0) {
    launch_agent(launch);
    return;
  }
  if (!find_program("sudo")) {
    throw Error("needs_root", "the agent needs root, and sudo is not installed", "install sudo, or run space as root");
  }
  tell("Starting the node agent through sudo: it needs root for disks, networks and VMs. `space local down` stops it.");
  const Finished finished = run({.argv = {"sudo", "--", program_path(), "local", "launch-agent"}},
                                kStartLimit + kPasswordLimit, to_json(launch).dump());
  if (finished.exit_code == 0) return;
  std::string_view said = trim(finished.err);
  if (!said.starts_with("error: ")) {
    throw Error("needs_root", "cannot start the agent through sudo: " + printable(said),
                "run this in a terminal, as a user who may use sudo");
  }
  // The error is our own, and comes with its help.
  said.remove_prefix(said.find(' ') + 1);
  throw Error("agent_failed", std::string(said));
}

}  // namespace space::cli
