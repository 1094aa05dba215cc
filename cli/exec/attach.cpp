#include "cli/exec/attach.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "cli/exec/daemon_link.hpp"
#include "cli/exec/local_terminal.hpp"
#include "cli/exec/signal_queue.hpp"
#include "cli/runner/runner.hpp"
#include "cli/terminal.hpp"
#include "guest/protocol/frames.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/guarded.hpp"
#include "support/base/units.hpp"

namespace space::cli {
namespace {

// For a command to act on a signal, before its tree is killed.
constexpr Duration kGrace = 2s;
constexpr Duration kRenewEvery = 20s;
// The daemon keeps a command's time limit. This long after it, the daemon is no longer believed.
constexpr Duration kOverdue = 15s;

// Reading the terminal would stop a job that a shell has put in the background.
bool in_background() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// Three threads move a process's output, its input and our signals, so that none of them can hold up another.
class Attachment {
 public:
  Attachment(wire::CallDaemon call, const guest::Start& start)
      : process_(std::move(call), start, kPatience),
        terminal_(start.terminal.has_value()),
        timeout_(start.timeout_ms) {}

  guest::Exit run() {
    const std::stop_callback wake_all(stop_.get_token(), [this] { stopped_.writer.close(); });
    {
      const std::jthread input([this] { do_part(&Attachment::relay_input); });
      const std::jthread signals([this] { do_part(&Attachment::relay_signals); });
      do_part(&Attachment::relay_output);
      stop_.request_stop();
      if (signal_ != 0) kill_tree();
      process_.release(kPartingPatience);
    }
    if (signal_ != 0) return {.code = static_cast<uint8_t>(guest::kExitSignalBase + signal_)};
    if (const std::exception_ptr failure = failure_.copy(); failure) std::rethrow_exception(failure);
    return *exit_;
  }

 private:
  Deadline within(Duration limit) const { return {limit, stop_.get_token()}; }

  // Unlike wait_for(), it hears of a stop at once, which every command would otherwise pay for at its end.
  bool ready(int fd, short events) const {
    std::array<pollfd, 2> watched{{{.fd = fd, .events = events}, {.fd = stopped_.reader.get(), .events = POLLIN}}};
    poll(watched.data(), watched.size(), kRenewEvery.count());
    within(kPatience).check("relaying the command");
    return watched[0].revents != 0;
  }

  // The first failure stops the other parts.
  void do_part(void (Attachment::*part)()) {
    try {
      (this->*part)();
    } catch (const std::exception&) {
      if (stop_.request_stop()) *failure_.lock() = std::current_exception();
    }
  }

  // A release alone would spare what a command that has ended left in the background.
  void kill_tree() const {
    try {
      process_.kill(kPartingPatience);
    } catch (const Error& error) {
      tell(fmt::format("space: the command may still be running: {}", error.cause()));
    }
  }

  void relay_output() {
    // The time that our own reader takes is not held against the guest.
    std::chrono::duration<double> waited{};
    while (!exit_) {
      const auto asked = std::chrono::steady_clock::now();
      const guest::Output output = process_.read(within(kPatience));
      waited += std::chrono::steady_clock::now() - asked;
      if (!deliver(STDOUT_FILENO, output.out) || !deliver(STDERR_FILENO, output.err)) {
        signal_ = SIGPIPE;
        return;
      }
      exit_ = output.exit;
      if (!exit_ && timeout_ > 0s && waited - kOverdue > timeout_) exit_ = guest::Exit{guest::kExitTimedOut, true};
    }
  }

  // False if the reader has gone. It never blocks in a write, so that a stalled reader cannot hold up Ctrl-C.
  bool deliver(int fd, std::string_view output) const {
    const std::string safe = safe_for_runner(fd, output);
    std::string_view bytes = safe;
    while (!bytes.empty()) {
      if (!ready(fd, POLLOUT)) continue;
      const ssize_t count = write(fd, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno == EPIPE) {
        return false;
      } else if (errno != EAGAIN && errno != EINTR) {
        throw_errno("write the command's output");
      }
    }
    return true;
  }

  void relay_input() {
    std::vector<char> buffer(guest::kChunkSize);
    while (!stop_.stop_requested()) {
      if (!ready(STDIN_FILENO, POLLIN)) continue;
      if (in_background()) {
        within(kPatience).pause(200ms);
        continue;
      }
      const size_t count = read_some(STDIN_FILENO, buffer);
      if (count == 0) return process_.end_input(within(kPatience));
      // A command may leave its input unread for as long as it likes.
      if (!process_.write({buffer.data(), count}, within(std::chrono::years(1)))) return;
    }
  }

  void relay_signals() {
    while (!stop_.stop_requested()) {
      char number = 0;
      if (!ready(signals_, POLLIN) || read(signals_, &number, 1) != 1) {
        process_.renew(within(kPatience));
      } else if (number != SIGWINCH) {
        signal_ = static_cast<uint8_t>(number);
        process_.signal(number, within(kPartingPatience));
        within(kGrace).pause(kGrace);
        stop_.request_stop();
      } else if (terminal_) {
        process_.resize(terminal_size(), within(kPatience));
      }
    }
  }

  int signals_ = queue_signals();
  Pipe stopped_ = Pipe::open();
  wire::GuestProcess process_;
  bool terminal_;
  Duration timeout_;
  std::stop_source stop_;
  std::optional<guest::Exit> exit_;
  std::atomic<int> signal_ = 0;
  Guarded<std::exception_ptr> failure_;
};

}  // namespace

void ProcessOptions::declare(Command& command) {
  command.required("sandbox", sandbox, "Its address or id")
      .option("--user", user, "Run as NAME, UID or USER:GROUP, not as the template's user")
      .option("--workdir", workdir, "Run in this folder, not in the template's")
      .option("--env", env, "Set NAME=VALUE; may be repeated");
}

guest::Start ProcessOptions::start(std::vector<std::string> argv, bool terminal) const {
  guest::Start start{.argv = std::move(argv), .user = user, .workdir = workdir};
  if (terminal) {
    start.terminal = terminal_size();
    if (const char* type = std::getenv("TERM")) start.env.push_back(fmt::format("TERM={}", type));
  }
  for (const std::string& variable : env) {
    // The text may be a secret, so it is not repeated.
    if (variable.starts_with('=') || variable.find('=') == std::string::npos) {
      throw Error("bad_usage", "an --env lacks its name or its '='", "write --env NAME=VALUE");
    }
    start.env.push_back(variable);
  }
  return start;
}

int run_attached(const std::string& address_or_id, const guest::Start& start) {
  if (guest::encode(start).size() > guest::kMaxMessage) wire::throw_oversized_command();
  wire::CallDaemon call = link_to_daemon(address_or_id);
  std::optional<RawTerminal> raw;
  if (start.terminal) raw.emplace();
  const guest::Exit exit = Attachment(std::move(call), start).run();
  raw.reset();
  if (exit.timed_out) tell("space: the command timed out after " + format_duration(Duration(start.timeout_ms)));
  return exit.code;
}

}  // namespace space::cli
