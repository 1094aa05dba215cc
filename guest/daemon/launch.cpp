#include "guest/daemon/launch.hpp"

#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "guest/daemon/account.hpp"
#include "guest/daemon/console.hpp"
#include "guest/daemon/file_task.hpp"
#include "guest/daemon/tasks.hpp"
#include "guest/protocol/files.hpp"
#include "support/base/error.hpp"

namespace space::guest {
namespace {

using Stdio = std::array<Fd, 3>;

constexpr const char* kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
// Programs that use select() break above it. They may raise it themselves.
constexpr rlim_t kSoftOpenFiles = 1024;

Stdio open_pipes(Launched& ours) {
  Pipe in = Pipe::open();
  Pipe out = Pipe::open();
  Pipe err = Pipe::open();
  ours.in = std::move(in.writer);
  ours.out = std::move(out.reader);
  ours.err = std::move(err.reader);
  for (const Fd* end : {&ours.in, &ours.out, &ours.err}) {
    check_errno(fcntl(end->get(), F_SETFL, O_NONBLOCK), "set up a pipe");
  }
  return {std::move(in.reader), std::move(out.writer), std::move(err.writer)};
}

Stdio open_terminal(Launched& ours, TerminalSize size) {
  ours.out = Fd::open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  ours.in = ours.out.duplicate();
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  check_errno(unlockpt(ours.out.get()), "unlock a terminal");
  check_errno(ioctl(ours.out.get(), TIOCSWINSZ, &window), "size a terminal");
  const Fd slave(check_errno(ioctl(ours.out.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open a terminal"));
  return {slave.duplicate(), slave.duplicate(), slave.duplicate()};
}

void leave_daemon(const Stdio& stdio, bool terminal) {
  for (int number = 0; number < 3; ++number) check_errno(dup2(stdio.at(number).get(), number), "set up stdio");
  check_errno(close_range(3, ~0U, 0), "close the daemon's files");
  check_errno(setsid(), "start a session");
  if (terminal) check_errno(ioctl(STDIN_FILENO, TIOCSCTTY, 0), "take the terminal");
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const sched_param ordinary{};
  sched_setscheduler(0, SCHED_OTHER, &ordinary);
  setpriority(PRIO_PROCESS, 0, 0);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = kSoftOpenFiles;
  setrlimit(RLIMIT_NOFILE, &files);
}

void enter_workdir(const std::string& workdir, const Account& account) {
  if (!workdir.starts_with('/')) std::ignore = chdir(account.home.c_str());
  const std::string doing = "enter the working folder " + workdir;
  if (!workdir.empty()) check_errno(chdir(workdir.c_str()), doing);
}

void set_environment(const Start& start, const Account& account) {
  clearenv();
  setenv("PATH", kDefaultPath, 1);
  setenv("HOME", account.home.c_str(), 1);
  if (!account.name.empty()) {
    setenv("USER", account.name.c_str(), 1);
    setenv("LOGNAME", account.name.c_str(), 1);
  }
  if (start.terminal) setenv("TERM", "xterm", 1);
  for (const std::string& variable : start.env) putenv(const_cast<char*>(variable.c_str()));
}

int fail(int code, const std::string& message) {
  report(message);
  return code;
}

// Returns only if it fails.
int execute(const std::vector<std::string>& argv) {
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (const std::string& argument : argv) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());

  const int reason = errno;
  const std::string& program = argv[0];
  if (reason != ENOENT) return fail(kExitCannotRun, "cannot run " + program + ": " + std::strerror(reason));
  if (program.find('/') != std::string::npos && access(program.c_str(), F_OK) == 0) {
    return fail(kExitNotFound, "cannot run " + program + ": its interpreter is not in the sandbox");
  }
  return fail(kExitNotFound, program + ": command not found in the sandbox");
}

int run_child(const Start& start, const Stdio& stdio) {
  try {
    leave_daemon(stdio, start.terminal.has_value());
    if (start.task == task::kFile) return run_file_task(start);
    // The agent's own tasks must work whatever has become of /etc/passwd.
    if (start.task.empty() || !start.user.empty()) {
      const Account account = find_account(start.user);
      become(account);
      enter_workdir(start.workdir, account);
      set_environment(start, account);
    }
    if (start.task.empty()) return execute(start.argv);
    run_task(start.task, start.argv);
    return 0;
  } catch (const std::exception& error) {
    return fail(kExitCannotRun, error.what());
  }
}

}  // namespace

Launched launch(const Start& start, const Cgroup& cgroup) {
  Launched launched;
  const Stdio stdio = start.terminal ? open_terminal(launched, *start.terminal) : open_pipes(launched);
  const Fd folder = cgroup.open();
  // Born in its cgroup, the child is never out of reach of a kill.
  clone_args arguments{.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = static_cast<__u64>(folder.get())};
  const long pid = syscall(SYS_clone3, &arguments, sizeof arguments);
  if (pid < 0 && errno == EAGAIN) throw Error("too_many_processes", "the sandbox has run out of process ids");
  if (pid == 0) _exit(run_child(start, stdio));
  launched.pid = static_cast<pid_t>(check_errno(pid, "start a process"));
  return launched;
}

}  // namespace space::guest
