#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/base/codec.hpp"
#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"

namespace space {

// Names one process for good, although pids are used again.
struct ProcessIdentity {
  pid_t pid = 0;
  uint64_t start_time = 0;
  std::string boot_id;
  SPACE_FIELDS(pid, start_time, boot_id)
  bool operator==(const ProcessIdentity&) const = default;
};

struct Spawn {
  std::vector<std::string> argv;  // argv[0] is looked up as by find_program
  std::map<std::string, std::string> env;
  bool inherit_env = true;  // `env` is laid over ours
  std::filesystem::path cwd;
  int in = -1;  // these three: -1 is /dev/null
  int out = -1;
  int err = -1;
  std::vector<int> fds;      // become 3, 4, … in the child, which inherits no other
  bool own_session = false;  // out of reach of our terminal's signals
  // Runs in the child just before exec, so it may only make system calls. Returns false with errno set.
  std::function<bool()> before_exec;
};

// A handle on a process. Dropping it leaves the process running. Any thread may call it, but only one may wait.
class Process {
 public:
  static Process spawn(const Spawn& spawn);
  // The process with that identity, if it still runs.
  static std::optional<Process> adopt(const ProcessIdentity& identity);

  pid_t pid() const { return identity_.pid; }
  const ProcessIdentity& identity() const { return identity_; }
  bool alive() const;
  // Does nothing once the process has ended.
  void signal(int number) const;
  // The exit code as a shell gives it (128 + a signal), -1 if we are not its parent, or nothing at the deadline.
  std::optional<int> wait(const Deadline& deadline);
  // SIGKILL, then wait.
  void kill();

 private:
  Process(Fd handle, ProcessIdentity identity) : handle_(std::move(handle)), identity_(std::move(identity)) {}

  Fd handle_;
  ProcessIdentity identity_;
  std::optional<int> exit_code_;
};

struct Finished {
  int exit_code = 0;
  std::string out;  // these two keep their last 64 MiB
  std::string err;
};

// Runs a program to its end, feeding it `input`. At the deadline it is killed, and this throws.
Finished run(Spawn spawn, const Deadline& deadline, std::string_view input = {});
// The same, but an exit code other than 0 throws with the end of its stderr. Returns its stdout.
std::string run_checked(const Spawn& spawn, const Deadline& deadline, std::string_view input = {});

// Searches PATH, then the sbin folders, which ordinary users' PATH lacks. A name with a slash is a path.
std::optional<std::filesystem::path> find_program(std::string_view name);
// The identity of a process that runs now.
std::optional<ProcessIdentity> identify_process(pid_t pid);

}  // namespace space
