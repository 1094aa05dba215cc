#include "cli/audit/collector.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cli/audit/collect.hpp"
#include "cli/stack/installation.hpp"
#include "cli/stack/local_agent.hpp"
#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"

namespace space::cli {
namespace {

constexpr Duration kInterval = 1min;

// The collector keeps it locked, and it names the last one's process.
fs::path lock_file(const Home& home) { return home.path() / "collector.lock"; }

std::optional<Process> running_collector(const Home& home) {
  try {
    return Process::adopt(from_json<ProcessIdentity>(Json::parse(read_file_if_present(lock_file(home)).value_or(""))));
  } catch (const Error&) {
    // There was none, or a power cut damaged the file.
    return std::nullopt;
  }
}

// Only what finds the database: an apply's environment holds the sources of credentials.
std::map<std::string, std::string> collector_environment(const Home& home) {
  std::map<std::string, std::string> kept{{"SPACE_HOME", home.path()}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != text && (name == "SPACE_DATABASE_URL" || name == "HOME" || name.starts_with("PG"))) {
      kept.emplace(name, text.substr(name.size() + 1));
    }
  }
  return kept;
}

void spawn_collector(const Home& home) {
  const Fd home_lock = home.lock();
  if (!running_agent(home)) return;
  const Fd lock = Fd::open(lock_file(home), O_WRONLY | O_CREAT | O_NOFOLLOW);
  if (!try_lock(lock)) return;
  const ServiceLog log(home.path() / "collector.log");
  const Process collector = Process::spawn({.argv = {program_path(), "local", "collect"},
                                            .env = collector_environment(home),
                                            .inherit_env = false,
                                            .cwd = "/",
                                            .err = log.fd(),
                                            .fds = {lock.get()},
                                            .own_session = true});
  check_errno(ftruncate(lock.get(), 0), "write the collector's lock file");
  write_all(lock.get(), to_json(collector.identity()).dump());
}

}  // namespace

void start_collector(const Home& home) {
  try {
    if (!running_collector(home)) spawn_collector(home);
  } catch (const Error& error) {
    tell("warning: audit entries are not collected between commands: " + error.cause());
  }
}

void resume_collector(const Home& home) {
  if (fs::exists(lock_file(home))) start_collector(home);
}

void stop_collector(const Home& home) {
  if (auto collector = running_collector(home)) collector->kill();
}

void run_collector(const Home& home) {
  while (const auto agent = running_agent(home)) {
    const auto url = url_of_running_database(home);
    if (!url) return;
    try {
      planner::Session session(*url);
      collect_audit(session, endpoint_of(home, *agent));
    } catch (const Error& error) {
      tell("warning: " + error.cause());
    }
    if (auto process = Process::adopt(agent->process)) process->wait(kInterval);
  }
}

}  // namespace space::cli
