#include "cli/stack/database.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "cli/stack/postgres_programs.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"
#include "support/http/client.hpp"

// Every PostgreSQL process that we start inherits descriptor 3: the database's folder, locked. So the lock says whether
// any of them lives, whatever a stale pid file claims. They also reach the folder through that descriptor, so its path
// may be too long for a socket, or closed to the account that they run as.
namespace space::cli {
namespace {

constexpr std::string_view kFolderInChild = "/proc/self/fd/3";
constexpr std::string_view kSocket = ".s.PGSQL.5432";
constexpr Duration kWaitLimit = 5min;

struct Account {
  uid_t uid;
  gid_t gid;
};

// PostgreSQL refuses to run as root.
std::optional<Account> account_for_root() {
  if (geteuid() != 0) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* user = getpwnam(name)) return Account{.uid = user->pw_uid, .gid = user->pw_gid};
  }
  throw Error("no_account", "PostgreSQL does not run as root, and there is no user named postgres",
              "run space as an ordinary user");
}

Spawn postgres_command(std::vector<std::string> argv, const Fd& folder) {
  Spawn spawn{.argv = std::move(argv),
              .env = {{"PATH", "/usr/bin:/bin"}},
              .inherit_env = false,
              .cwd = "/",
              .fds = {folder.get()},
              .own_session = true};
  if (const auto account = account_for_root()) {
    check_errno(fchown(folder.get(), account->uid, account->gid), "hand the database's folder to its account");
    spawn.before_exec = [account] {
      return setgroups(0, nullptr) == 0 && setgid(account->gid) == 0 && setuid(account->uid) == 0;
    };
  }
  return spawn;
}

// The data appears by a rename, so a first start that was killed leaves nothing half-made in its place.
void make_data(const Home& home, const fs::path& programs, const Fd& folder) {
  const fs::path draft = home.database_folder() / "data.new";
  fs::remove_all(draft);
  run_checked(
      postgres_command({programs / "initdb", fmt::format("--pgdata={}/data.new", kFolderInChild), "--username=space",
                        "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--no-locale", "--no-sync"},
                       folder),
      kWaitLimit);
  // One flush of the file system, in place of initdb's one for each of a thousand files.
  check_errno(syncfs(folder.get()), "write the new database to disk");
  fs::rename(draft, database_data(home));
  sync_path(home.database_folder());
}

Process spawn_server(const fs::path& programs, const Fd& folder, const ServiceLog& log) {
  Spawn spawn =
      postgres_command({programs / "postgres", "-D", fmt::format("{}/data", kFolderInChild),
                        fmt::format("--unix_socket_directories={}", kFolderInChild), "--unix_socket_permissions=0700",
                        "--port=5432", "--listen_addresses=", "--fsync=on", "--shared_buffers=32MB",
                        "--max_wal_size=128MB", "--min_wal_size=32MB", "--jit=off", "--log_checkpoints=off",
                        // systemd removes a user's files in /dev/shm when they log out.
                        "--dynamic_shared_memory_type=mmap"},
                       folder);
  spawn.out = spawn.err = log.fd();
  return Process::spawn(spawn);
}

struct Postmaster {
  Process process;
  bool ready;
};

std::optional<Postmaster> find_postmaster(const Home& home) {
  if (!is_locked(home.database_folder())) return std::nullopt;
  // Its first line is the pid, and its eighth the state.
  const std::string text = read_file_if_present(database_data(home) / "postmaster.pid").value_or("");
  const auto lines = split(text, '\n');
  if (lines.size() < 2) return std::nullopt;
  const auto identity = identify_process(static_cast<pid_t>(parse_integer(lines[0]).value_or(0)));
  auto process = identity ? Process::adopt(*identity) : std::nullopt;
  if (!process) return std::nullopt;
  return Postmaster{.process = std::move(*process), .ready = lines.size() > 7 && trim(lines[7]) == "ready"};
}

std::string url_of(const Home& home, pid_t postmaster) {
  std::string folder = home.database_folder();
  // libpq would read a comma as a list of hosts.
  if (folder.size() + 1 + kSocket.size() >= sizeof(sockaddr_un::sun_path) || folder.find(',') != std::string::npos) {
    folder = fmt::format("/proc/{}/fd/3", postmaster);
  }
  // It names all that PGHOSTADDR, PGPORT and the like could otherwise turn towards another server.
  return fmt::format("postgresql://space@/postgres?host={}&hostaddr=&port=5432", http::percent_encode(folder));
}

void launch(const Home& home, const Deadline& deadline) {
  const fs::path programs = postgres_programs_for(database_data(home));
  // These go before the lock is taken, so that nobody sees the lock beside a stale pid.
  fs::remove(database_data(home) / "postmaster.pid");
  fs::remove(home.database_folder() / fmt::format("{}.lock", kSocket));
  make_folders(home.database_folder());
  const Fd folder = Fd::open(home.database_folder(), O_RDONLY | O_DIRECTORY);
  if (!try_lock(folder)) return;
  if (!fs::exists(database_data(home))) make_data(home, programs, folder);
  const ServiceLog log(home.database_log());
  Process server = spawn_server(programs, folder, log);
  while (!running_database(home) && !deadline.expired()) {
    if (server.wait(5ms)) {
      throw Error("database_failed", "the embedded PostgreSQL did not start:\n" + log.news(),
                  "its log is " + home.database_log().string());
    }
  }
}

}  // namespace

fs::path database_data(const Home& home) { return home.database_folder() / "data"; }

std::optional<RunningDatabase> running_database(const Home& home) {
  const auto postmaster = find_postmaster(home);
  if (!postmaster || !postmaster->ready) return std::nullopt;
  return RunningDatabase{.pid = postmaster->process.pid(), .url = url_of(home, postmaster->process.pid())};
}

RunningDatabase start_database(const Home& home) {
  for (const Deadline deadline(kWaitLimit);; deadline.pause(10ms)) {
    if (!is_locked(home.database_folder())) launch(home, deadline);
    if (auto running = running_database(home)) return std::move(*running);
    deadline.check("waiting for the embedded PostgreSQL, whose log is " + home.database_log().string());
  }
}

bool stop_database(const Home& home) {
  bool asked = false;
  for (const Deadline deadline(kWaitLimit); is_locked(home.database_folder()); deadline.pause(10ms)) {
    deadline.check("stopping the embedded PostgreSQL, whose log is " + home.database_log().string());
    if (auto postmaster = find_postmaster(home)) {
      // Its "fast" shutdown: it ends the sessions, and writes a checkpoint.
      postmaster->process.signal(SIGINT);
      postmaster->process.wait(deadline);
      asked = true;
    }
  }
  return asked;
}

}  // namespace space::cli
