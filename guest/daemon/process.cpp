#include "guest/daemon/process.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

namespace space::guest {
namespace {

// Cut to a length that the clock's arithmetic cannot overflow on.
Duration from_milliseconds(uint64_t count) {
  return Duration(std::min<uint64_t>(count, Duration(std::chrono::years(100)).count()));
}

}  // namespace

Process::Process(const Start& start, Cgroup cgroup, Launched launched)
    : cgroup_(std::move(cgroup)),
      pid_(launched.pid),
      in_(std::move(launched.in), start.terminal.has_value()),
      out_(std::move(launched.out)),
      err_(std::move(launched.err)),
      lease_(from_milliseconds(start.lease_ms)) {
  if (start.timeout_ms != 0) time_limit_ = Clock::now() + from_milliseconds(start.timeout_ms);
}

void Process::watch(Watches& watches) {
  in_.watch(watches);
  out_.watch(watches);
  err_.watch(watches);
  if (time_limit_) watches.wake_at(*time_limit_);
  if (lease_ != 0ms) watches.wake_at(last_named_ + lease_);
}

void Process::on_exit(int wait_status) {
  const int code = WIFSIGNALED(wait_status) ? kExitSignalBase + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  exit_ = Exit{.code = static_cast<uint8_t>(timed_out_ ? kExitTimedOut : code), .timed_out = timed_out_};
  time_limit_.reset();
  in_.close();
  out_.finish();
  err_.finish();
}

void Process::enforce_timeout() {
  if (!time_limit_ || Clock::now() < *time_limit_) return;
  time_limit_.reset();
  timed_out_ = true;
  kill();
}

Output Process::read(const Read& read, size_t limit) {
  const std::string_view out = out_.from(read.out_offset);
  const std::string_view err = err_.from(read.err_offset);
  // Neither stream may starve the other.
  Output output;
  output.out = out.substr(0, limit - std::min(err.size(), limit / 2));
  output.err = err.substr(0, limit - output.out.size());
  if (out_.ended() && err_.ended() && out.size() + err.size() <= limit) output.exit = exit_;
  return output;
}

void Process::signal(int number) const {
  // In its first moments the child has no group of its own.
  if (running() && ::kill(-pid_, number) != 0) ::kill(pid_, number);
}

void Process::resize(TerminalSize size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(in_.sink().get(), TIOCSWINSZ, &window);
}

void Process::release() {
  if (running()) kill();
  lease_ = 0ms;
  in_.close();
  out_.discard();
  err_.discard();
}

}  // namespace space::guest
