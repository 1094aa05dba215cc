#pragma once

#include <optional>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/launch.hpp"
#include "guest/daemon/streams.hpp"
#include "guest/daemon/watches.hpp"
#include "guest/protocol/messages.hpp"

namespace space::guest {

// A command or a task, from its start until nothing of it is left. No call waits.
class Process {
 public:
  Process(const Start& start, Cgroup cgroup, Launched launched);

  void watch(Watches& watches);
  void on_exit(int wait_status);
  void enforce_timeout();

  // At most `limit` bytes.
  Output read(const Read& read, size_t limit);
  InputStream& input() { return in_; }
  void signal(int number) const;
  void resize(TerminalSize size) const;
  void kill() const { cgroup_.kill(); }
  void release();

  void renew_lease() { last_named_ = Clock::now(); }
  Clock::duration unnamed_for() const { return Clock::now() - last_named_; }
  bool abandoned() const { return lease_ != 0ms && unnamed_for() >= lease_; }

  pid_t pid() const { return pid_; }
  bool running() const { return !exit_; }
  // Removes the cgroup of a released process. False while anything that it started lives on.
  bool clean_up() const { return !out_.open() && !err_.open() && cgroup_.remove(); }

 private:
  Cgroup cgroup_;
  pid_t pid_;
  InputStream in_;
  OutputStream out_;
  OutputStream err_;
  Duration lease_;
  Clock::time_point last_named_ = Clock::now();
  std::optional<Clock::time_point> time_limit_;
  bool timed_out_ = false;
  std::optional<Exit> exit_;
};

}  // namespace space::guest
