#pragma once

#include <optional>
#include <string>

#include "agent/vm/guest.hpp"
#include "agent/wire/exec.hpp"
#include "guest/protocol/commands.hpp"
#include "support/base/files.hpp"
#include "support/base/process.hpp"

namespace space::test {

// Only there to end a hang.
constexpr Duration kLimit = 5min;

// The real kernel and daemon under QEMU with no agent, so that a test chooses every byte of the disk and the channel.
class BareVm {
 public:
  // By default, the least that a sandbox may have.
  explicit BareVm(int memory_mib = 128);
  BareVm(const BareVm&) = delete;
  BareVm& operator=(const BareVm&) = delete;
  ~BareVm();

  // The folder that make_disk() turns into the root file system. It starts empty.
  fs::path root() const { return folder_.path() / "root"; }
  fs::path disk() const { return folder_.path() / "disk"; }
  void add_busybox() const;
  void make_disk() const;
  // Kills the VM first, if it runs. Does not wait for the daemon.
  void power_on();
  // The three steps above.
  void boot_busybox();

  agent::Guest& guest() { return guest_; }
  Process& vmm() { return *vmm_; }
  Fd dial() const;
  std::string console() const { return read_file(folder_.path() / "console"); }

  wire::CallDaemon caller() { return std::bind_front(&agent::Guest::call, &guest_); }
  template <typename Request>
  typename Request::Reply ask(const Request& request) {
    return wire::ask(caller(), request, kLimit);
  }
  wire::GuestProcess start(const std::string& script) { return {caller(), {.argv = {"sh", "-c", script}}, kLimit}; }
  // The stdout and stderr of a script, which must succeed.
  std::string shell(const std::string& script);
  // These two are for a spawned command or a service. The second gives the first page of its window.
  guest::ProcessInfo describe(const std::string& id) { return ask(guest::ListProcesses{id}).processes.at(0); }
  std::string output_of(const std::string& id);

 private:
  int memory_mib_;
  TemporaryFolder folder_;
  std::optional<Process> vmm_;
  agent::Guest guest_{[this] { return dial(); }};
};

// Reads a process to its end, and releases it.
Finished finish(wire::GuestProcess& process);
// Reads until its stdout has held `text`.
void await_output(wire::GuestProcess& process, std::string_view text);

}  // namespace space::test
