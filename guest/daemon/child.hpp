#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/launch.hpp"
#include "guest/daemon/loop.hpp"
#include "guest/daemon/streams.hpp"
#include "guest/protocol/messages.hpp"

namespace space::guest {

// One run of a command or a task, from its fork until nothing of it is left. No call waits.
class Child {
 public:
  // Kills it if it still runs. What an ended one has left in the background runs on, and its output is thrown away.
  struct Abandon {
    void operator()(Child* child) const;
  };
  using Handle = std::unique_ptr<Child, Abandon>;

  // The sinks must outlive the handle, which `on_change` must not drop.
  static Handle start(const Start& start, Cgroups& cgroups, OutputSink& out, OutputSink& err,
                      std::function<void()> on_change);
  // Collects the children that have ended, which include every orphan of the guest.
  static void reap();

  pid_t pid() const { return pid_; }
  bool running() const { return !exit_; }
  // Set once it has exited and the sinks have all its output.
  std::optional<Exit> exit() const { return out_.ended() && err_.ended() ? exit_ : std::nullopt; }
  uint8_t fatal_signal() const { return fatal_signal_; }

  InputStream& input() { return in_; }
  // A sink may have room again.
  void resume();
  void signal(int number) const;
  void resize(TerminalSize size) const;
  void kill() const { cgroup_.kill(); }
  // Removes its cgroup. False while anything that it started lives on.
  bool clean_up() const { return !running() && !out_.open() && !err_.open() && cgroup_.remove(); }

 private:
  Child(const Start& start, Cgroup cgroup, Launched launched, OutputSink& out, OutputSink& err,
        std::function<void()> on_change);

  void on_exit(int wait_status);

  Cgroup cgroup_;
  pid_t pid_;
  std::function<void()> on_change_;
  InputStream in_;
  OutputStream out_;
  OutputStream err_;
  Timer time_limit_;
  bool timed_out_ = false;
  std::optional<Exit> exit_;
  uint8_t fatal_signal_ = 0;
};

}  // namespace space::guest
