#include "cli/runner/streams.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr int kMostAncestors = 256;

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> stream_of(pid_t pid, int fd) {
  struct stat status{};
  const int result =
      pid == getpid() ? fstat(fd, &status) : stat(fmt::format("/proc/{}/fd/{}", pid, fd).c_str(), &status);
  if (result != 0) return std::nullopt;
  return Inode{status.st_dev, status.st_ino};
}

// Empty for a process that has ended, or is another user's.
std::string read_of_process(pid_t pid, std::string_view file) {
  try {
    return read_file(fmt::format("/proc/{}/{}", pid, file));
  } catch (const Error&) {
    return {};
  }
}

pid_t parent_of(pid_t pid) {
  const std::string status = read_of_process(pid, "status");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("PPid:")) return static_cast<pid_t>(parse_integer(trim(line.substr(5))).value_or(0));
  }
  return 0;
}

// The runner's own worker has GITHUB_ACTIONS too, but only a step has GITHUB_ACTION, which is its name.
bool is_in_our_step(pid_t pid) {
  const std::string environment = read_of_process(pid, "environ");
  const auto settings = split(environment, '\0');
  const auto has = [&](const std::string& setting) { return std::ranges::find(settings, setting) != settings.end(); };
  const char* step = std::getenv("GITHUB_ACTION");
  return has("GITHUB_ACTIONS=true") && (step == nullptr || has(fmt::format("GITHUB_ACTION={}", step)));
}

// The process that the runner started: mostly a shell, or else this one.
pid_t first_of_step() {
  pid_t first = getpid();
  pid_t ancestor = getppid();
  for (int count = 0; ancestor > 0 && count < kMostAncestors; ++count) {
    if (is_in_our_step(ancestor)) first = ancestor;
    ancestor = parent_of(ancestor);
  }
  return first;
}

}  // namespace

bool stdout_is_stderr() { return stream_of(getpid(), STDOUT_FILENO) == stream_of(getpid(), STDERR_FILENO); }

bool reaches_runner(int fd) {
  struct stat status{};
  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) return false;
  if (fd == STDERR_FILENO || isatty(fd) == 1 || stdout_is_stderr()) return true;
  const pid_t first = first_of_step();
  const std::optional<Inode> ours = stream_of(getpid(), fd);
  const std::optional<Inode> out = stream_of(first, STDOUT_FILENO);
  return !out || ours == out || ours == stream_of(first, STDERR_FILENO);
}

}  // namespace space::cli
