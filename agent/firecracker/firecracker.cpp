#include "agent/firecracker/firecracker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "agent/firecracker/firecracker_vm.hpp"
#include "agent/firecracker/jailer.hpp"
#include "agent/firecracker/setup/program.hpp"
#include "agent/firecracker/tap.hpp"
#include "agent/vm/boot_files.hpp"
#include "agent/vm/confinement.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {
namespace firecracker {
namespace {

constexpr Bytes kVmmMemory = Bytes::mib(256);
// For the kernel and the initramfs, or the state of the devices, until Firecracker has read them.
constexpr Bytes kJailRoom = Bytes::mib(128);
constexpr std::string_view kMountPoint = "jail";

// Firecracker writes a snapshot's every page, into its jail. Only those that are not blank go on to the store.
uint64_t room_to_save(const VmSpec& spec) { return spec.will_be_saved ? spec.memory.count() : 0; }

// The kernel's tables for a guest's memory are charged to the VMM too.
Bytes memory_limit(const VmSpec& spec) {
  return Bytes(spec.memory.count() + (spec.memory.count() / 64) + room_to_save(spec) + kVmmMemory.count());
}

std::vector<SharedFile> files_of(const VmSpec& spec) {
  std::vector<SharedFile> files{{spec.disk, kDisk, true}, {spec.folder / kConsolePipe, kConsole, true}};
  if (spec.restore != nullptr) files.push_back({spec.restore->devices.parent_path() / kMemory, kMemory, false});
  return files;
}

// The files are copies in memory, and so go as soon as Firecracker has read them.
void call_with_files(FirecrackerVm& vm, const std::vector<ApiCall>& calls,
                     const std::vector<std::pair<const char*, const Fd*>>& files, const Deadline& deadline) {
  const Jail jail = vm.jail();
  for (const auto& [name, source] : files) jail.add(name, *source);
  for (const ApiCall& call : calls) vm.call(call, deadline);
  for (const auto& [name, source] : files) jail.remove(name);
}

void restore(FirecrackerVm& vm, const MemoryImage& image, const Deadline& deadline) {
  const Fd devices = Fd::open(image.devices, O_RDONLY);
  // Both were opened by name, and must be of the snapshot that the disk was cloned from.
  std::error_code missing;
  if (!fs::equivalent(path_of(image.memory), image.devices.parent_path() / kMemory, missing)) {
    throw Error("vmm", "the snapshot was replaced meanwhile");
  }
  call_with_files(vm, restore_calls(), {{kDevices, &devices}}, deadline);
}

class FirecrackerDriver final : public Driver {
 public:
  FirecrackerDriver(DriverSettings settings, const Cgroups& cgroups)
      : settings_(std::move(settings)), cgroups_(&cgroups) {}

  bool isolates() const override { return true; }

  // A snapshot holds its devices' settings, and so the rate limits.
  std::string snapshot_key() override {
    return to_json(origin()).dump() + to_json(boot_calls({.rates = settings_.rates})).dump();
  }

  wire::SnapshotOrigin origin() override {
    wire::SnapshotOrigin origin{.vmm = std::string(name_of(Vmm::kFirecracker)),
                                .kernel = boot_files().kernel_digest,
                                .initramfs = boot_files().initramfs_digest};
    try {
      origin.version = program().version;
    } catch (const Error&) {
      // Ignored: the next start reports it, and VMs that run need no program.
    }
    return on_this_host(std::move(origin));
  }

  MemoryImage load(const fs::path& folder) override {
    return {.memory = Fd::open(folder / kMemory, O_RDONLY), .devices = folder / kDevices};
  }

  Bytes room_to_checkpoint(Bytes memory) const override { return memory; }

  // A copy, also since the VMM may still have the first file open.
  void finish_checkpoint(const fs::path& folder, const Deadline& deadline) override {
    save_sparse(Fd::open(folder / kWholeMemory, O_RDONLY), folder / kMemory, deadline);
    fs::resize_file(folder / kWholeMemory, 0);
    fs::remove(folder / kWholeMemory);
    let_all_read(folder / kMemory);
  }

  std::unique_ptr<Vm> start(const VmSpec& spec, const Deadline& deadline) override {
    if (spec.cpus > kMaxFirecrackerCpus) {
      throw Error("too_many_cpus",
                  fmt::format("it has {} CPUs, and Firecracker gives a VM at most {}", spec.cpus, kMaxFirecrackerCpus),
                  "give it fewer, or run `space local down` and set SPACE_DRIVER=qemu");
    }
    std::unique_ptr<FirecrackerVm> vm = spawn(spec);
    try {
      set_up(*vm, spec, deadline);
    } catch (const Error& error) {
      vm->kill();
      if (error.code() == "cancelled") throw;
      throw Error("boot_failed", fmt::format("Firecracker did not start: {}\n{}", error.cause(), vm->complaints()),
                  "if no VM starts on this node, run `space local down` and set SPACE_DRIVER=qemu");
    }
    return vm;
  }

  std::unique_ptr<Vm> adopt(const fs::path& folder, const ProcessIdentity& identity) override {
    auto process = Process::adopt(identity);
    return process ? std::make_unique<FirecrackerVm>(folder, std::move(*process)) : nullptr;
  }

  void clear(const std::string& id) override { cgroups_->remove(id); }

 private:
  const BootFiles& boot_files() {
    const std::scoped_lock lock(preparing_);
    if (!files_) files_.emplace();
    return *files_;
  }

  Program program() {
    const std::scoped_lock lock(preparing_);
    program_ = find_firecracker(settings_, program_);
    return *program_;
  }

  std::unique_ptr<FirecrackerVm> spawn(const VmSpec& spec) {
    const Program installed = program();
    make_folders(spec.folder / kMountPoint);
    for (const std::string_view name : {kConsolePipe, kLogPipe}) OutputPipe::make(spec.folder / name);
    const Fd log = OutputPipe::open(spec.folder / kLogPipe);
    // One processor more than the guest's, for the VMM's own threads.
    const CgroupEntrance cgroup =
        cgroups_->create(spec.id, Limits{.cpus = spec.cpus + 1, .memory = memory_limit(spec)});
    const JailSpec jail{.id = spec.id,
                        .mount_point = spec.folder / kMountPoint,
                        .files = files_of(spec),
                        .room = Bytes(kJailRoom.count() + room_to_save(spec)),
                        .largest_file = Bytes(std::max<uint64_t>(fs::file_size(spec.disk), spec.memory.count())),
                        .cgroup = &cgroup,
                        .netns = spec.netns,
                        .output = log.get()};
    return std::make_unique<FirecrackerVm>(spec.folder, spawn_jailer(installed, jail));
  }

  void set_up(FirecrackerVm& vm, const VmSpec& spec, const Deadline& deadline) {
    const uid_t user = vmm_user(vm.process().pid);
    for (const SharedFile& file : files_of(spec)) {
      if (file.writable) check_errno(chown(file.path.c_str(), user, user), "give a file to the VMM's user");
    }
    const std::string tap = hand_over_tap(spec.tap, spec.netns, user, deadline);
    vm.await_api(deadline);
    if (spec.restore != nullptr) return restore(vm, *spec.restore, deadline);
    call_with_files(vm, boot_calls({.cpus = spec.cpus, .memory = spec.memory, .tap = tap, .rates = settings_.rates}),
                    {{kKernel, &boot_files().kernel}, {kInitramfs, &boot_files().initramfs}}, deadline);
  }

  DriverSettings settings_;
  const Cgroups* cgroups_;
  std::mutex preparing_;
  std::optional<BootFiles> files_;
  std::optional<Program> program_;
};

}  // namespace
}  // namespace firecracker

std::unique_ptr<Driver> make_firecracker_driver(DriverSettings settings, const Cgroups& cgroups) {
  return std::make_unique<firecracker::FirecrackerDriver>(std::move(settings), cgroups);
}

}  // namespace space::agent
