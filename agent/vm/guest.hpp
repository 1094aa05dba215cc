#pragma once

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

// The agent's end of the channel to one VM's daemon. Any thread may call it. It connects on first use and after a
// break, and a call waits for the daemon until its deadline, so one may be made while the VM still boots.
// All that comes back is a hostile guest's word.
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
  // After a pause.
  void set_clock(const Deadline& deadline);
  // Grows the root file system to fill its disk. Does nothing if it already does.
  void grow_disk(const Deadline& deadline);
  // Flushes the disk, before a memory snapshot.
  void sync(const Deadline& deadline);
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

  // Makes any call of guest/protocol/messages.hpp, and returns its encoded reply. It fits wire::CallDaemon.
  std::string call(std::string_view operation, const std::string& argument, const Deadline& deadline);

  // Drops the connection, as before a snapshot. Calls under way fail, and the next one connects again.
  void disconnect();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::agent
