#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/recipe.hpp"
#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"

namespace space::agent {

struct GuestIdentity {
  std::string hostname;
  std::string machine_id;  // 32 hex digits
};

struct ThawReport {
  bool held = false;  // from the return of freeze() until the thaw; if not, a copy made meanwhile is crash-consistent
  std::chrono::microseconds stopped{};  // for how long the guest's writers waited, by its own word
};

// Services and the agent's own tasks are in none of these.
struct GuestActivity {
  uint32_t commands = 0;
  uint32_t connections = 0;
  uint32_t transfers = 0;  // copies, file operations and watches

  bool busy() const { return commands != 0 || connections != 0 || transfers != 0; }
};

// The agent's end of the channel to one VM's daemon. Any thread may call it. It connects on first use and after a
// break, and a call waits for the daemon until its deadline, so one may be made while the VM still boots.
// All that comes back is a hostile guest's word. A call that its daemon is too old for throws "old_daemon" at once.
class Guest {
 public:
  // `dial` gives a connected stream socket to the VM's port, or throws if the VM is gone, which fails the call.
  explicit Guest(std::function<Fd()> dial);
  ~Guest();

  // Answers once the daemon has mounted the disk and set up the NIC.
  void ping(const Deadline& deadline);
  // After each boot or restore, before any user code: reseeds the kernel's generator, and sets the clock, the host
  // name and the machine id. It is on the create path.
  void take_identity(const GuestIdentity& identity, const Deadline& deadline);
  // A claim's one round trip: sets the clock and the host name (unless empty), and the variables that services get
  // from their next start on. Each call takes the place of the last, so one may rehearse it.
  void assign(const std::string& hostname, const wire::Environment& env, const Deadline& deadline);
  // After a pause.
  void set_clock(const Deadline& deadline);
  // Grows the root file system to fill its disk. Does nothing if it already does.
  void grow_disk(const Deadline& deadline);
  // Flushes the disk, before a memory snapshot.
  void sync(const Deadline& deadline);
  // Flushes the root file system and freezes it, and returns the id for thaw(). The guest thaws by itself `limit`
  // later, which is at most a minute. Throws "freeze_failed", "busy" or "timeout", and then there is nothing to thaw.
  std::string freeze(Duration limit, const Deadline& deadline);
  ThawReport thaw(const std::string& freeze_id, const Deadline& deadline);
  // One round trip, which starts no process.
  GuestActivity activity(const Deadline& deadline);
  // A short text that stays the same for as long as no command or service runs for an instant, and no caller uses the
  // guest. The agent's own calls, such as a sync or a freeze, leave it alone.
  std::string work_mark(const Deadline& deadline);
  // Ends all processes and leaves the file system clean, so that the VM can be killed.
  void halt(const Deadline& deadline);

  // Runs a command to its end with no input, and returns its exit code. `on_output` gets stdout and stderr.
  int run(const std::vector<std::string>& argv, const wire::CommandDefaults& defaults,
          const std::function<void(std::string_view)>& on_output, const Deadline& deadline);
  // Writes a file as root, making its folders. `read` fills the buffer that it is given, and returns 0 at the end.
  void write_file(const std::string& path, uint32_t mode, const std::function<size_t(std::span<char>)>& read,
                  const Deadline& deadline);

  // Runs one of the daemon's tasks to its end. Throws "guest_failed", with the task's last words.
  void run_task(std::string_view task, std::vector<std::string> arguments, std::string_view input,
                const Deadline& deadline);

  // Makes any call of guest/protocol, and returns its encoded reply. It fits wire::CallDaemon.
  std::string call(std::string_view operation, const std::string& argument, const Deadline& deadline);

  // Drops the connection, as before a snapshot. Calls under way fail, and the next one connects again.
  void disconnect();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::agent
