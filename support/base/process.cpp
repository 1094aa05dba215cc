#include "support/base/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space {
namespace {

constexpr size_t kCaptureLimit = 64 << 20;

Fd open_handle(pid_t pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

std::vector<std::string> environment_of(const Spawn& spawn) {
  std::vector<std::string> entries;
  for (char** entry = environ; spawn.inherit_env && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!spawn.env.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : spawn.env) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// In the child. Moves sources[i] to descriptor i, by way of higher numbers so that none is overwritten.
bool arrange_descriptors(std::vector<int>& sources, int& failure_pipe) {
  const int count = static_cast<int>(sources.size());
  failure_pipe = fcntl(failure_pipe, F_DUPFD_CLOEXEC, count);
  for (int& source : sources) source = fcntl(source, F_DUPFD_CLOEXEC, count);
  for (int target = 0; target < count; ++target) {
    if (dup2(sources[target], target) < 0) return false;
  }
  // Libraries open some descriptors without close-on-exec.
  return close_range(count, ~0U, CLOSE_RANGE_CLOEXEC) == 0;
}

bool prepare_child(const Spawn& spawn, std::vector<int>& sources, int& failure_pipe) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int number = 1; number < NSIG; ++number) ::signal(number, SIG_DFL);
  if (spawn.own_session && setsid() < 0) return false;
  if (!spawn.cwd.empty() && chdir(spawn.cwd.c_str()) < 0) return false;
  if (spawn.before_exec && !spawn.before_exec()) return false;
  return arrange_descriptors(sources, failure_pipe);
}

// Appends what is ready, and closes the pipe at its end.
void collect(Fd& pipe, std::string& captured) {
  std::array<char, 65536> buffer;
  const size_t count = read_some(pipe.get(), buffer);
  if (count == 0) pipe.close();
  captured.append(buffer.data(), count);
  if (captured.size() > 2 * kCaptureLimit) captured.erase(0, captured.size() - kCaptureLimit);
}

}  // namespace

Process Process::spawn(const Spawn& spawn) {
  const std::string& name = spawn.argv.at(0);
  const auto program = find_program(name);
  if (!program) {
    throw Error("missing_program", fmt::format("cannot find the program {}", name),
                "run `space doctor` to see what this machine lacks");
  }
  const std::string doing = "start " + name;
  const std::vector<std::string> environment = environment_of(spawn);
  const std::vector<char*> argv = pointers_to(spawn.argv);
  const std::vector<char*> envp = pointers_to(environment);
  const Fd null = Fd::open("/dev/null", O_RDWR);
  std::vector<int> sources;
  for (const int fd : {spawn.in, spawn.out, spawn.err}) sources.push_back(fd < 0 ? null.get() : fd);
  sources.insert(sources.end(), spawn.fds.begin(), spawn.fds.end());
  Pipe failure = Pipe::open();

  const pid_t pid = check_errno(fork(), doing);
  if (pid == 0) {
    int failure_pipe = failure.writer.get();
    if (prepare_child(spawn, sources, failure_pipe)) execve(program->c_str(), argv.data(), envp.data());
    const int reason = errno;
    _exit(write(failure_pipe, &reason, sizeof reason) > 0 ? 127 : 126);
  }
  Undo end_child([pid] {
    ::kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  });
  Fd handle = open_handle(pid);
  if (!handle) throw_errno(doing);
  failure.writer.close();
  int reason = 0;
  if (read_some(failure.reader.get(), {reinterpret_cast<char*>(&reason), sizeof reason}) > 0) {
    throw_errno(doing, reason);
  }
  Process process(std::move(handle), identify_process(pid).value_or(ProcessIdentity{.pid = pid}));
  end_child.commit();
  return process;
}

std::optional<Process> Process::adopt(const ProcessIdentity& identity) {
  // The handle comes first: if the identity still matches afterwards, the handle is on that process.
  Fd handle = open_handle(identity.pid);
  if (!handle && errno != ESRCH && errno != EINVAL && errno != ENOENT) throw_errno("open a process");
  if (!handle || identify_process(identity.pid) != identity) return std::nullopt;
  Process process(std::move(handle), identity);
  if (!process.alive()) return std::nullopt;
  return process;
}

bool Process::alive() const { return !wait_for(handle_.get(), POLLIN, 0ms); }

void Process::signal(int number) const {
  if (syscall(SYS_pidfd_send_signal, handle_.get(), number, nullptr, 0) < 0 && errno != ESRCH) {
    throw_errno("signal a process");
  }
}

std::optional<int> Process::wait(const Deadline& deadline) {
  if (exit_code_ || !wait_for(handle_.get(), POLLIN, deadline)) return exit_code_;
  siginfo_t ended{};
  if (TEMP_FAILURE_RETRY(waitid(P_PIDFD, handle_.get(), &ended, WEXITED)) < 0) {
    exit_code_ = -1;
  } else {
    exit_code_ = ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
  }
  return exit_code_;
}

void Process::kill() {
  signal(SIGKILL);
  if (!wait(60s)) throw Error("timeout", fmt::format("process {} did not end after SIGKILL", pid()));
}

Finished run(Spawn spawn, const Deadline& deadline, std::string_view input) {
  Fd feed;
  if (!input.empty()) {
    feed = Fd(check_errno(memfd_create("input", MFD_CLOEXEC), "hold a program's input"));
    write_all(feed.get(), input);
    lseek(feed.get(), 0, SEEK_SET);
    spawn.in = feed.get();
  }
  Pipe out = Pipe::open();
  Pipe err = Pipe::open();
  spawn.out = out.writer.get();
  spawn.err = err.writer.get();
  Process process = Process::spawn(spawn);
  Undo end_process([&] {
    if (spawn.own_session) ::kill(-process.pid(), SIGKILL);
    process.kill();
  });
  out.writer.close();
  err.writer.close();

  const std::string doing = "running " + spawn.argv[0];
  Finished finished;
  while (out.reader || err.reader) {
    deadline.check(doing);
    // A daemon that it started may keep the pipes open, so an ended process with nothing to read is the end too.
    const bool ended = !process.alive();
    std::array<pollfd, 2> pipes{{{out.reader.get(), POLLIN, 0}, {err.reader.get(), POLLIN, 0}}};
    if (poll(pipes.data(), pipes.size(), ended ? 0 : 100) == 0 && ended) break;
    if (pipes[0].revents != 0) collect(out.reader, finished.out);
    if (pipes[1].revents != 0) collect(err.reader, finished.err);
  }
  while (!process.wait(deadline)) deadline.check(doing);
  end_process.commit();
  finished.exit_code = *process.wait(deadline);
  return finished;
}

std::string run_checked(const Spawn& spawn, const Deadline& deadline, std::string_view input) {
  Finished finished = run(spawn, deadline, input);
  if (finished.exit_code == 0) return std::move(finished.out);
  throw Error("program_failed", fmt::format("{} exited with {}:\n{}", spawn.argv[0], finished.exit_code,
                                            printable(last_lines(finished.err, 20))));
}

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const auto runnable = [](const fs::path& path) { return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path); };
  if (name.find('/') != std::string_view::npos) {
    return runnable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:/usr/sbin:/sbin", path != nullptr ? path : "/usr/bin:/bin");
  for (const std::string_view folder : split(folders, ':')) {
    if (folder.starts_with('/') && runnable(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

std::optional<ProcessIdentity> identify_process(pid_t pid) {
  static const std::string boot_id(trim(read_file("/proc/sys/kernel/random/boot_id")));
  const std::string path = fmt::format("/proc/{}/stat", pid);
  std::string stat;
  try {
    stat = read_file(path);
  } catch (const Error&) {
    if (access(path.c_str(), F_OK) == 0) throw;
    return std::nullopt;
  }
  // The name, in brackets, may hold anything. The start time is the 20th field after it.
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 2), ' ');
  return ProcessIdentity{
      .pid = pid, .start_time = static_cast<uint64_t>(parse_integer(fields.at(19)).value_or(0)), .boot_id = boot_id};
}

}  // namespace space
