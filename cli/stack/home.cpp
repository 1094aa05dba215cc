#include "cli/stack/home.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/terminal.hpp"
#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr std::string_view kFormatFile = "home_format";
constexpr std::string_view kFormat = "1";
constexpr uintmax_t kLogLimit = 16 << 20;

fs::path default_home() {
  // The XDG specification says to pass over an empty or relative value.
  const char* data = std::getenv("XDG_DATA_HOME");
  if (data != nullptr && *data == '/') return fs::path(data) / "space";
  const char* user_home = std::getenv("HOME");
  if (user_home == nullptr || *user_home != '/') {
    const passwd* user = getpwuid(geteuid());
    if (user == nullptr) throw Error("bad_home", "this user has no home folder", "set SPACE_HOME to a folder");
    user_home = user->pw_dir;
  }
  return fs::path(user_home) / ".local/share/space";
}

void check_home(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) < 0) {
    const int reason = errno;
    if (reason == ENOENT) return;
    throw_errno("use the home " + path.string(), reason);
  }
  const auto refusal = [&](std::string_view reason, std::string remedy) {
    return Error("bad_home", fmt::format("the home {} {}", path.string(), reason), std::move(remedy));
  };
  if (!S_ISDIR(status.st_mode)) throw refusal("is not a folder", "set SPACE_HOME to a folder");
  if (status.st_uid != geteuid()) {
    throw refusal("belongs to another user", "run space as that user, without sudo, or set SPACE_HOME to your own");
  }
  if ((status.st_mode & S_IWOTH) != 0 && !fs::is_empty(path)) {
    throw refusal("can be written by every user", "set SPACE_HOME to a private folder");
  }
  const auto format = read_file_if_present(path / kFormatFile);
  if (format && trim(*format) != kFormat) {
    throw refusal(fmt::format("has format {}, and this release reads format {}", printable(trim(*format)), kFormat),
                  "upgrade space");
  }
}

}  // namespace

Home Home::find() {
  const auto chosen = setting("SPACE_HOME");
  std::error_code unreadable;
  const fs::path given = fs::absolute(chosen ? fs::path(*chosen) : default_home());
  fs::path path = fs::weakly_canonical(given, unreadable);
  if (unreadable) throw_errno("use the home " + given.string(), unreadable.value());
  if (!path.has_filename()) path = path.parent_path();
  check_home(path);
  return Home(path);
}

bool Home::exists() const { return fs::exists(path_ / kFormatFile); }

void Home::make() const {
  make_folders(path_);
  // A folder with other things in it keeps its mode. Each file that we put there is private by itself.
  if (fs::is_empty(path_)) fs::permissions(path_, fs::perms::owner_all);
  check_home(path_);
  replace_file(path_ / kFormatFile, fmt::format("{}\n", kFormat));
}

Fd Home::lock() const {
  if (!exists()) make();
  Fd file = Fd::open(path_ / "lock", O_RDWR | O_CREAT);
  const Deadline quiet(10s);
  const Deadline deadline(15min);
  for (bool told = false; !try_lock(file); deadline.pause(20ms)) {
    deadline.check("waiting for another command to start or stop the embedded stack");
    if (quiet.expired() && !std::exchange(told, true)) {
      tell("Waiting for another command that is starting or stopping the embedded stack.");
    }
  }
  return file;
}

ServiceLog::ServiceLog(fs::path path) : path_(std::move(path)) {
  std::error_code missing;
  if (fs::file_size(path_, missing) > kLogLimit && !missing) fs::rename(path_, path_.string() + ".old");
  file_ = Fd::open(path_, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  start_ = lseek(file_.get(), 0, SEEK_END);
}

std::string ServiceLog::news() const {
  const Fd file = Fd::open(path_, O_RDONLY);
  lseek(file.get(), start_, SEEK_SET);
  return printable(last_lines(read_all(file.get(), kDefaultFileLimit, "the log"), 12));
}

void ServiceLog::rotate_stderr(const fs::path& path) {
  if (std::cmp_less_equal(lseek(STDERR_FILENO, 0, SEEK_END), kLogLimit)) return;
  check_errno(dup2(ServiceLog(path).fd(), STDERR_FILENO), "open a new log");
}

bool try_lock(const Fd& file) {
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno("lock a file in the home");
  return false;
}

bool is_locked(const fs::path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // A shared lock, so that two commands that only look do not see each other.
  return file && flock(file.get(), LOCK_SH | LOCK_NB) < 0;
}

}  // namespace space::cli
