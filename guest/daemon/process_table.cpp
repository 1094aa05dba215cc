#include "guest/daemon/process_table.hpp"

#include <sys/wait.h>

#include "support/base/error.hpp"
#include "support/base/undo.hpp"

namespace space::guest {
namespace {

constexpr size_t kMaxCommands = 256;
// So that a guest that is full of commands can still be copied from and halted.
constexpr size_t kExtraForTasks = 16;
constexpr size_t kMaxIdLength = 128;
// A caller that is alive names its process more often than this.
constexpr Duration kSilenceOfTheDead = 1min;

void check_start(const Start& start) {
  if (start.id.empty() || start.id.size() > kMaxIdLength) {
    throw Error("bad_request", "a process's id must have 1 to " + std::to_string(kMaxIdLength) + " bytes");
  }
  if (start.task.empty() && start.argv.empty()) throw Error("bad_request", "there is no command to run");
}

}  // namespace

void ProcessTable::start(const Start& start) {
  check_start(start);
  if (named_.contains(start.id)) return;
  make_room(start.task.empty() ? kMaxCommands : kMaxCommands + kExtraForTasks);
  const Cgroup cgroup = start.task.empty() ? cgroups_.for_command() : cgroups_.for_task();
  Undo remove_cgroup([&] { cgroup.remove(); });
  named_.emplace(start.id, std::make_unique<Process>(start, cgroup, launch(start, cgroup)));
  remove_cgroup.commit();
}

Process& ProcessTable::find(const std::string& id) {
  const auto found = named_.find(id);
  if (found == named_.end()) {
    throw Error("no_such_process", "the command is gone: the sandbox restarted, or nobody read from it for too long");
  }
  found->second->renew_lease();
  return *found->second;
}

void ProcessTable::release(const std::string& id) {
  auto entry = named_.extract(id);
  if (!entry) return;
  entry.mapped()->release();
  released_.push_back(std::move(entry.mapped()));
  may_clean_up_ = true;
}

void ProcessTable::watch(Watches& watches) {
  for (const auto& [id, process] : named_) process->watch(watches);
  for (const auto& process : released_) process->watch(watches);
}

void ProcessTable::reap() {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    may_clean_up_ = true;
    for (const auto& [id, process] : named_) {
      if (process->pid() == pid && process->running()) process->on_exit(status);
    }
  }
}

void ProcessTable::tidy() {
  for (auto next = named_.begin(); next != named_.end();) {
    const auto& [id, process] = *next++;
    process->enforce_timeout();
    if (process->abandoned()) release(id);
  }
  if (std::exchange(may_clean_up_, false)) {
    std::erase_if(released_, [](const auto& process) { return process->clean_up(); });
  }
}

void ProcessTable::make_room(size_t limit) {
  for (auto next = named_.begin(); next != named_.end() && named_.size() >= limit;) {
    const auto& [id, process] = *next++;
    if (!process->running() && process->unnamed_for() > kSilenceOfTheDead) release(id);
  }
  if (named_.size() >= limit) {
    throw Error("too_many_processes", "the sandbox already has " + std::to_string(kMaxCommands) + " commands");
  }
}

}  // namespace space::guest
