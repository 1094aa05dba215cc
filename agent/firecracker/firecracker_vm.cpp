#include "agent/firecracker/firecracker_vm.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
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
namespace {

constexpr size_t kLongestVersion = 64;

// Only a VM that an earlier release started has too low a limit.
void allow_files_of(pid_t pid, Bytes size) {
  constexpr std::string_view kDoing = "raise the VMM's limit on files";
  rlimit most{};
  if (prlimit(pid, RLIMIT_FSIZE, nullptr, &most) < 0 || most.rlim_cur >= size.count()) return;
  most = {size.count(), size.count()};
  check_errno(prlimit(pid, RLIMIT_FSIZE, &most, nullptr), kDoing);
}

}  // namespace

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
  return gate_.dial([this] {
    Fd socket = jail().connect(kChannelSocket);
    const std::string request = fmt::format("CONNECT {}\n", guest::kVsockPort);
    send(socket.get(), request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    return socket;
  });
}

std::string FirecrackerVm::complaints() const { return printable(trim(log_.tail())); }

// After any resume, Firecracker 1.16.1 gives the guest nothing on vsock until the guest has acknowledged a reset, which
// it sends only when it starts on a snapshot. So one is started, which fails before it writes anything.
void FirecrackerVm::resume(const Deadline& deadline) {
  if (call(state_call(), deadline)["state"] == "Running") return;
  gate_.end_connection();
  try {
    call(reset_vsock_call(), deadline);
  } catch (const Error& error) {
    if (error.code() != "vmm") throw;
  }
  call(resume_call(), deadline);
}

void FirecrackerVm::save(const fs::path& folder, const Deadline& deadline) {
  pause(deadline);
  // The guest loses its connections at a snapshot, and Firecracker does not tell their other ends.
  gate_.end_connection();
  const Jail inside = jail();
  const Undo free_memory([&] {
    for (const char* name : {kMemory, kDevices}) inside.remove(name);
  });
  call(save_call(), deadline);
  for (const char* name : {kMemory, kDevices}) save_sparse(inside.read(name), folder / name, deadline);
  let_all_read(folder / kMemory);
}

// The jail is in memory, and has no room for a second copy of the guest's. So a file of the store is mounted in it.
void FirecrackerVm::checkpoint(const fs::path& folder, Bytes memory, const Deadline& deadline) {
  const Undo reopen = gate_.close();
  pause(deadline);
  const Jail inside = jail();
  const auto clear = [&] {
    for (const char* name : {kWholeMemory, kDevices}) inside.remove(name);
  };
  clear();  // what a killed agent left
  const Undo clear_again(clear);
  allow_files_of(process_.pid(), memory);
  const Fd namespace_of_jail = Fd::open(fmt::format("/proc/{}/ns/mnt", process_.pid()), O_RDONLY);
  inside.lend(kWholeMemory, Fd::open(folder / kWholeMemory, O_RDWR | O_CREAT | O_EXCL), namespace_of_jail);
  call(save_call(kWholeMemory), deadline);
  if (fs::file_size(folder / kWholeMemory) != memory.count()) throw Error("vmm", "Firecracker saved too little memory");
  save_sparse(inside.read(kDevices), folder / kDevices, deadline);
}

std::string FirecrackerVm::version(const Deadline& deadline) {
  return printable(call(state_call(), deadline)["vmm_version"].as_string().substr(0, kLongestVersion));
}

void FirecrackerVm::kill() {
  const std::scoped_lock only_waiter(killing_);
  process_.kill();
}

// Firecracker has no switch with which a guest could power off. A kernel that tries stops, with these last words.
bool FirecrackerVm::has_halted() { return console_.tail().ends_with("] reboot: System halted\r\n"); }

}  // namespace space::agent::firecracker
