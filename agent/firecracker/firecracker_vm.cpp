#include "agent/firecracker/firecracker_vm.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include "agent/firecracker/api.hpp"
#include "agent/vm/confinement.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/unanswered.hpp"
#include "guest/protocol/machine.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"

namespace space::agent::firecracker {

FirecrackerVm::FirecrackerVm(const fs::path& folder, Process process)
    : process_(std::move(process)), console_(folder / kConsolePipe), log_(folder / kLogPipe) {}

void FirecrackerVm::await_api(const Deadline& deadline) const {
  while (true) {
    try {
      jail().connect(kApiSocket);
      return;
    } catch (const Error&) {
      if (!alive()) throw Error("vmm", "it ended before it listened");
    }
    if (!deadline.pause(1ms)) deadline.check("waiting for Firecracker's API socket");
  }
}

Json FirecrackerVm::call(const ApiCall& call, const Deadline& deadline) {
  std::unique_lock turn(calling_, std::defer_lock);
  while (!turn.try_lock_for(50ms)) deadline.check("waiting for Firecracker");
  return call_api(jail().connect(kApiSocket), call, deadline);
}

Jail FirecrackerVm::jail() const {
  const auto require_alive = [this] {
    if (!alive()) throw Error("not_running", "the sandbox's VM has ended");
  };
  require_alive();
  Jail jail(fmt::format("/proc/{}/root", process_.pid()), vmm_user(process_.pid()));
  require_alive();  // so the pid was its own
  return jail;
}

VmState FirecrackerVm::state(const Deadline& deadline) {
  try {
    if (!alive() || has_halted()) return VmState::kEnded;
    return call(state_call(), deadline)["state"] == "Running" ? VmState::kRunning : VmState::kPaused;
  } catch (const Error& error) {
    return state_when_unanswered(*this, error, deadline);
  }
}

// Firecracker answers with a line "OK <port>", which the channel passes over like all that precedes the marker. If the
// daemon does not listen yet, it closes the connection, and the channel dials again.
Fd FirecrackerVm::dial() {
  Fd socket = jail().connect(kChannelSocket);
  const std::string request = fmt::format("CONNECT {}\n", guest::kVsockPort);
  send(socket.get(), request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  *last_dialled_.lock() = socket.duplicate();
  return socket;
}

std::string FirecrackerVm::complaints() const { return printable(trim(log_.tail())); }

// After any resume, Firecracker 1.16.1 gives the guest nothing on vsock until the guest has acknowledged a reset, which
// it sends only when it starts on a snapshot. So one is started, which fails before it writes anything.
void FirecrackerVm::resume(const Deadline& deadline) {
  if (call(state_call(), deadline)["state"] == "Running") return;
  end_connection();
  try {
    call(reset_vsock_call(), deadline);
  } catch (const Error& error) {
    if (error.code() != "vmm") throw;
  }
  call(resume_call(), deadline);
}

void FirecrackerVm::save(const fs::path& folder, const Deadline& deadline) {
  pause(deadline);
  end_connection();
  const Jail inside = jail();
  const Undo free_memory([&] {
    for (const char* name : {kMemory, kDevices}) inside.remove(name);
  });
  call(save_call(), deadline);
  for (const char* name : {kMemory, kDevices}) save_sparse(inside.read(name), folder / name);
  // Each clone opens it as another user, in a jail. On the host, only root can enter the folders above it.
  fs::permissions(folder / kMemory, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
}

void FirecrackerVm::kill() {
  const std::scoped_lock only_waiter(killing_);
  process_.kill();
}

// The guest loses its connections at a snapshot, and Firecracker does not tell their other ends.
void FirecrackerVm::end_connection() {
  if (const Fd connection = std::move(*last_dialled_.lock())) shutdown(connection.get(), SHUT_RDWR);
}

// Firecracker has no switch with which a guest could power off. A kernel that tries stops, with these last words.
bool FirecrackerVm::has_halted() { return console_.tail().ends_with("] reboot: System halted\r\n"); }

}  // namespace space::agent::firecracker
