// The part of QemuVm that takes a checkpoint. It is no migration: that reads every page, so a clone would fill in all
// the blank pages of its template's memory, and it gives a stream where a flat file is wanted. QEMU saves the devices
// alone, and the memory is read from its process. That leaves out the firmware, which a booted kernel never uses.
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>

#include "agent/vm/memory_file.hpp"
#include "agent/vm/process_memory.hpp"
#include "agent/vm/qemu_vm.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {

void QemuVm::checkpoint(const fs::path& folder, Bytes memory, const Deadline& deadline) {
  const Undo reopen = gate_.close();
  await_closed_channel(deadline);
  pause(deadline);
  save_devices(folder / kSavedDevices, deadline);
  save_process_memory(process_, memory_address(deadline), memory, folder / kSavedMemory, deadline);
}

// QEMU writes what comes on the channel, and the news of its end, into the memory of a paused guest too.
void QemuVm::await_closed_channel(const Deadline& deadline) {
  const auto is_open = [](const Json& device) {
    return device["label"] == "channel" && !device["filename"].as_string().starts_with("disconnected:");
  };
  // More than once in a row, since a connection that has ended may still wait to be accepted.
  constexpr int kLooks = 3;
  for (int closed = 0; closed < kLooks;) {
    const Json devices = qmp_.call("query-chardev", {}, deadline);
    closed = std::ranges::any_of(devices.items(), is_open) ? 0 : closed + 1;
    if (closed == 0) deadline.pause(1ms);
  }
}

// The command has Xen in its name, and is in every QEMU. Unless it is `live`, the VM keeps its disk.
void QemuVm::save_devices(const fs::path& path, const Deadline& deadline) {
  // QEMU never gets the lasting file, which it could write to later.
  const Fd draft(check_errno(memfd_create("space-devices", MFD_CLOEXEC), "make a file in memory"));
  const Json name = Json::object({{"fdname", "devices"}});
  qmp_.call("getfd", name, deadline, draft.get());
  const std::string inside = fmt::format("/proc/self/fd/{}", number_of(draft));
  qmp_.call("xen-save-devices-state", Json::object({{"filename", inside}, {"live", false}}), deadline);
  qmp_.call("closefd", name, deadline);
  save_sparse(draft, path, deadline);
}

uint64_t QemuVm::memory_address(const Deadline& deadline) {
  // "Host virtual address for 0x0 (ram) is 0x7f1c2be00000"
  const std::string said =
      qmp_.call("human-monitor-command", Json::object({{"command-line", "gpa2hva 0"}}), deadline).as_string();
  constexpr std::string_view kLabel = " is 0x";
  const size_t label = said.find(kLabel);
  if (label == std::string::npos) throw Error("vmm", "QEMU does not say where the VM's memory is");
  uint64_t address = 0;
  std::from_chars(said.data() + label + kLabel.size(), said.data() + said.size(), address, 16);
  return address;
}

}  // namespace space::agent
