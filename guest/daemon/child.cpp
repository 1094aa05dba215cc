#include "guest/daemon/child.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>

#include <csignal>
#include <map>
#include <vector>

#include "support/base/undo.hpp"

namespace space::guest {
namespace {

struct Family {
  std::map<pid_t, Child*> running;
  std::vector<std::unique_ptr<Child>> abandoned;
  Timer sweep{[this] { std::erase_if(abandoned, [](const auto& child) { return child->clean_up(); }); }};
};

Family& family() {
  static Family instance;
  return instance;
}

}  // namespace

void Child::Abandon::operator()(Child* child) const {
  family().abandoned.emplace_back(child);
  if (child->running()) child->kill();
  child->on_change_ = [child] {
    if (!child->out_.open() && !child->err_.open()) family().sweep.set(0ms);
  };
  child->time_limit_.cancel();
  child->in_.close();
  child->out_.discard();
  child->err_.discard();
  family().sweep.set(0ms);
}

Child::Handle Child::start(const Start& start, Cgroups& cgroups, OutputSink& out, OutputSink& err,
                           std::function<void()> on_change) {
  const Cgroup cgroup = start.task.empty() ? cgroups.for_command() : cgroups.for_task();
  Undo remove_cgroup([&] { cgroup.remove(); });
  Handle child(new Child(start, cgroup, launch(start, cgroup), out, err, std::move(on_change)));
  remove_cgroup.commit();
  family().running.emplace(child->pid_, child.get());
  return child;
}

void Child::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (const auto ended = family().running.extract(pid)) ended.mapped()->on_exit(status);
  }
  if (!family().abandoned.empty()) family().sweep.set(0ms);
}

Child::Child(const Start& start, Cgroup cgroup, Launched launched, OutputSink& out, OutputSink& err,
             std::function<void()> on_change)
    : cgroup_(std::move(cgroup)),
      pid_(launched.pid),
      on_change_(std::move(on_change)),
      in_(std::move(launched.in), start.terminal ? InputStream::Type::kTerminal : InputStream::Type::kPipe,
          [this] { on_change_(); }),
      out_(std::move(launched.out), out, [this] { on_change_(); }),
      err_(std::move(launched.err), err, [this] { on_change_(); }),
      time_limit_([this] {
        timed_out_ = true;
        kill();
      }) {
  if (start.timeout_ms != 0) time_limit_.set(from_milliseconds(start.timeout_ms));
}

void Child::resume() {
  out_.resume();
  err_.resume();
}

void Child::signal(int number) const {
  // In its first moments the child has no group of its own.
  if (running() && ::kill(-pid_, number) != 0) ::kill(pid_, number);
}

void Child::resize(TerminalSize size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(in_.sink().get(), TIOCSWINSZ, &window);
}

void Child::on_exit(int wait_status) {
  if (WIFSIGNALED(wait_status)) fatal_signal_ = WTERMSIG(wait_status);
  const int code = fatal_signal_ != 0 ? kExitSignalBase + fatal_signal_ : WEXITSTATUS(wait_status);
  exit_ = Exit{.code = static_cast<uint8_t>(timed_out_ ? kExitTimedOut : code), .timed_out = timed_out_};
  time_limit_.cancel();
  in_.close();
  out_.finish();
  err_.finish();
  on_change_();
}

}  // namespace space::guest
