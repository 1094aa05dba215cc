#include "cli/stack/local_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "cli/stack/agent_record.hpp"
#include "cli/terminal.hpp"
#include "planner/state/migrations.hpp"
#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::cli {
namespace {

constexpr Duration kStartLimit = 5min;
constexpr Duration kStopLimit = 30s;
// With those that start with PG. It gets no other, since an apply's environment holds the sources of credentials.
constexpr std::array<std::string_view, 14> kPassedOn = {
    "SPACE_DATABASE_URL", "SPACE_CREDENTIAL_KEY", "SPACE_OPERATOR_FILE", "HOME",        "PATH",     "TMPDIR",
    "http_proxy",         "HTTP_PROXY",           "https_proxy",         "HTTPS_PROXY", "no_proxy", "NO_PROXY",
    "SSL_CERT_FILE",      "SSL_CERT_DIR"};

std::map<std::string, std::string> server_environment(const Home& home) {
  std::map<std::string, std::string> kept{{"SPACE_HOME", home.path()}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != text && (name.starts_with("PG") || std::ranges::count(kPassedOn, name) > 0)) {
      kept.emplace(name, text.substr(name.size() + 1));
    }
  }
  if (const auto file = setting("SPACE_OPERATOR_FILE")) kept["SPACE_OPERATOR_FILE"] = fs::absolute(*file);
  return kept;
}

std::string setup_of(const std::string& database_url) {
  struct stat program{};
  check_errno(stat("/proc/self/exe", &program), "look at this program");
  return crypto::digest_of(fmt::format("{} {} {}\n{}\n{}", program.st_size, program.st_mtim.tv_sec,
                                       program.st_mtim.tv_nsec, database_url,
                                       setting("SPACE_CREDENTIAL_KEY").value_or("")));
}

bool is_current(const Home& home, const std::string& setup) {
  const auto server = running_server(home);
  const auto listen = listen_setting();
  return server && server->setup == setup &&
         (!listen || listen->port == 0 || server->url == "https://" + listen->text());
}

void end_process(const ProcessIdentity& identity) {
  auto process = Process::adopt(identity);
  if (!process) return;
  process->signal(SIGTERM);
  if (!process->wait(kStopLimit)) process->kill();
}

// Throws "database_too_new".
bool has_all_tables(const std::string& database_url) {
  size_t version = 0;
  planner::Session(database_url).read([&](const planner::Query& query) { version = planner::tables_version(query); });
  return version == planner::migration_files().size();
}

void launch(const Home& home, const std::string& setup) {
  const Deadline deadline(kStartLimit);
  const std::string doing = "waiting for the server, whose log is " + home.server_log().string();
  const Fd records = Fd::open(home.server_records(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  // The holder is a server that a killed command began to start, or one that is just ending.
  for (; !try_lock(records); deadline.pause(20ms)) {
    if (running_server(home)) return;
    deadline.check(doing);
  }
  // Ends a line that a power cut left unfinished.
  write_all(records.get(), "\n");
  const ServiceLog log(home.server_log());
  Spawn spawn{.argv = {program_path(), "local", "serve"},
              .env = server_environment(home),
              .inherit_env = false,
              .cwd = "/",
              .out = records.get(),
              .err = log.fd(),
              .own_session = true};
  spawn.env[kSetupVariable] = setup;
  if (const auto listen = listen_setting()) spawn.env["SPACE_LISTEN"] = listen->text();
  Process server = Process::spawn(spawn);
  while (!running_server(home)) {
    if (server.wait(5ms)) throw Error("server_failed", "it did not start:\n" + log.news());
    deadline.check(doing);
  }
}

void warn_of_absence(const Error& error) {
  tell("warning: the embedded server is not running, so the API is down and audit entries wait: " + error.cause());
}

}  // namespace

std::optional<ListenAddress> listen_setting() {
  const auto text = setting("SPACE_LISTEN");
  return text ? std::optional(ListenAddress::parse(*text, "SPACE_LISTEN")) : std::nullopt;
}

std::optional<ServerRecord> last_server(const Home& home) {
  const std::string lines = read_file_if_present(home.server_records()).value_or("");
  ServerRecord record;
  try {
    record = from_json<ServerRecord>(Json::parse(last_lines(trim(lines), 1)));
  } catch (const Error&) {
    // There is none, or a power cut damaged it, and then nothing that it named is left.
    return std::nullopt;
  }
  if (record.format_version > ServerRecord().format_version) {
    throw Error("newer_format", "this home's server is from a newer release of space", "use that release");
  }
  return record;
}

std::optional<ServerRecord> running_server(const Home& home) {
  auto record = last_server(home);
  return record && Process::adopt(record->process) ? record : std::nullopt;
}

void start_server(const Home& home, const std::string& database_url) {
  try {
    const std::string setup = setup_of(database_url);
    if (is_current(home, setup)) return;
    const Fd lock = home.lock();
    if (is_current(home, setup) || !running_agent(home)) return;
    // A server that works does not make way for one that cannot reach its database, or is too old for it.
    if (running_server(home)) has_all_tables(database_url);
    stop_server(home);
    launch(home, setup);
  } catch (const Error& error) {
    // The command is about to say that itself.
    if (!error.code().starts_with("database_")) warn_of_absence(error);
  }
}

void resume_server(const Home& home, const std::string& database_url) {
  try {
    const auto last = last_server(home);
    if (!last || Process::adopt(last->process) || !has_all_tables(database_url)) return;
  } catch (const Error&) {
    // What is wrong with the database is for the command to say.
    return;
  }
  start_server(home, database_url);
}

bool stop_server(const Home& home) {
  stop_collector(home);
  bool stopped = false;
  for (const Deadline deadline(kStartLimit); is_locked(home.server_records()); deadline.pause(10ms)) {
    deadline.check("stopping the server, whose log is " + home.server_log().string());
    if (const auto server = running_server(home)) {
      end_process(server->process);
      stopped = true;
    }
  }
  return stopped;
}

void stop_collector(const Home& home) {
  const fs::path record = home.path() / "collector.lock";
  const auto text = read_file_if_present(record);
  if (!text) return;
  try {
    end_process(from_json<ProcessIdentity>(Json::parse(*text)));
  } catch (const Error&) {
    // Ignored: a power cut damaged the file, and so ended the process.
  }
  fs::remove(record);
}

}  // namespace space::cli
