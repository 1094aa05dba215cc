#pragma once

#include <fcntl.h>

#include <filesystem>
#include <memory>
#include <string>

#include "agent/wire/driver_report.hpp"
#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"
#include "support/base/process.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// The files in a saved VM's folder. The memory is flat and sparse: each page is at its own place, and zeros are holes.
constexpr const char* kSavedMemory = "memory";
constexpr const char* kSavedDevices = "devices";

// A saved VM, ready to be cloned any number of times.
struct MemoryImage {
  Fd memory;  // no VMM can change what the others start from: it is sealed, read-only to them, or cloned for each
  std::filesystem::path devices;
  bool is_checkpoint = false;
};

struct VmSpec {
  std::string id;
  std::filesystem::path folder;  // private to the agent, for the VM's sockets
  std::filesystem::path disk;
  int cpus = 1;
  Bytes memory;
  int netns = -1;
  int tap = -1;  // good only for closing afterwards: a VMM that opens the tap by name needs it let go
  const MemoryImage* restore = nullptr;  // with none, it boots
  bool will_be_saved = false;
};

enum class VmState {
  kRunning,
  kPaused,
  kOutOfSpace,  // paused by the VMM, with a write that it will try again
  kEnded,       // the guest powered off or panicked, or the VMM is gone
  kUnknown,     // the VMM does not answer
};

// One running VMM. Any thread may call it. Dropping it leaves the VM running.
class Vm {
 public:
  virtual ~Vm() = default;

  virtual const ProcessIdentity& process() const = 0;
  virtual bool alive() const = 0;
  virtual VmState state(const Deadline& deadline) = 0;
  // A new connection to the guest's daemon. Other bytes may come before the daemon's marker.
  virtual Fd dial() = 0;
  // What the guest wrote to its console since the last call, or the end of it. Empty if the VMM does not answer.
  virtual std::string take_console(const Deadline& deadline) = 0;
  // What the VMM itself complained of.
  virtual std::string complaints() const = 0;

  virtual void pause(const Deadline& deadline) = 0;
  virtual void resume(const Deadline& deadline) = 0;
  // Pauses a VM that was started with `will_be_saved`, and writes its memory and devices into a folder.
  virtual void save(const std::filesystem::path& folder, const Deadline& deadline) = 0;
  // Pauses any VM, and does the same. resume() lets it go on. The channel breaks, and connections made meanwhile close
  // at once. The files are ready after the driver's finish_checkpoint().
  virtual void checkpoint(const std::filesystem::path& folder, Bytes memory, const Deadline& deadline) = 0;
  // The VMM's, which may be older than the one that is installed.
  virtual std::string version(const Deadline& deadline) = 0;
  // Returns once the VMM is gone.
  virtual void kill() = 0;
};

// A way to run VMs. Any thread may call it.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual bool isolates() const = 0;
  // Differs whenever a saved VM might not restore: another VMM, processor, kernel or daemon.
  virtual std::string snapshot_key() = 0;
  // What a VM that is saved now should record.
  virtual wire::SnapshotOrigin origin() = 0;
  // Of what Vm::save() wrote. It may take as much memory as the files hold.
  virtual MemoryImage load(const std::filesystem::path& folder) = 0;

  // The room that a checkpoint takes at once, and whose writing cannot be stopped.
  virtual Bytes room_to_checkpoint(Bytes /*memory*/) const { return {}; }
  // The part of a checkpoint that the VM need not wait for.
  virtual void finish_checkpoint(const std::filesystem::path& /*folder*/, const Deadline& /*deadline*/) {}

  // Returns once the guest is executing.
  virtual std::unique_ptr<Vm> start(const VmSpec& spec, const Deadline& deadline) = 0;
  // A VM that an earlier agent started, or null if it has ended.
  virtual std::unique_ptr<Vm> adopt(const std::filesystem::path& folder, const ProcessIdentity& process) = 0;
  // Ends whatever start() made for this id, even if its caller died half-way. Safe to repeat.
  virtual void clear(const std::string& id) = 0;
};

// It copies nothing, and suits every driver. A VM that has started from it no longer needs the folder.
inline MemoryImage load_checkpoint(const std::filesystem::path& folder) {
  return {
      .memory = Fd::open(folder / kSavedMemory, O_RDONLY), .devices = folder / kSavedDevices, .is_checkpoint = true};
}

}  // namespace space::agent
