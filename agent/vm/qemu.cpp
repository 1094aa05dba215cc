#include "agent/vm/qemu.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <mutex>

#include "agent/vm/confinement.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/processor.hpp"
#include "agent/vm/qemu_vm.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"
#include "support/crypto/hash.hpp"

namespace space::agent {
namespace {

constexpr Bytes kVmmMemory = Bytes::mib(256);

// Held in memory, so that an upgrade on disk cannot change what this agent's snapshot key stands for.
struct BootFiles {
  Fd kernel = sealed_copy(shipped_file("vmlinux"));
  Fd initramfs = sealed_copy(shipped_file("initramfs.cpio"));
};

std::string digest_of(const Fd& file) { return crypto::digest_of_file(fmt::format("/proc/self/fd/{}", file.get())); }

std::optional<gid_t> kvm_group() {
  struct stat device{};
  if (stat("/dev/kvm", &device) < 0 || device.st_gid == 0) return std::nullopt;
  return device.st_gid;
}

// A clone's first write to a page that the snapshot left blank fills it in the shared file, then copies it. The
// kernel charges both to the clone.
Bytes memory_limit(const VmSpec& spec) {
  return Bytes((spec.memory.count() * (spec.restore != nullptr ? 2 : 1)) + kVmmMemory.count());
}

QemuStart start_of(const VmSpec& spec) {
  if (spec.restore != nullptr) return QemuStart::kRestore;
  return spec.will_be_saved ? QemuStart::kBootToSave : QemuStart::kBoot;
}

class QemuDriver final : public Driver {
 public:
  QemuDriver(Accelerator accelerator, const Cgroups& cgroups) : accelerator_(accelerator), cgroups_(&cgroups) {}

  bool isolates() const override { return accelerator_ == Accelerator::kKvm; }

  std::string snapshot_key() override {
    prepare();
    // Looked at each time, because QEMU may be upgraded while the agent runs.
    struct stat program{};
    if (const auto path = find_program(kQemuProgram)) stat(path->c_str(), &program);
    return fmt::format("{} {} {}", fixed_key_, program.st_size, program.st_mtime);
  }

  MemoryImage load(const fs::path& folder) override {
    return {.memory = sealed_copy(folder / kSavedMemory), .devices = folder / kSavedDevices};
  }

  std::unique_ptr<Vm> start(const VmSpec& spec, const Deadline& deadline) override {
    prepare();
    Fd memory = spec.will_be_saved ? blank_memory_file(spec.memory) : Fd();
    Process process = spawn(spec, spec.restore != nullptr ? spec.restore->memory : memory);
    auto vm = std::make_unique<QemuVm>(spec.folder, std::move(process), std::move(memory));
    try {
      if (spec.restore != nullptr) {
        vm->restore(deadline);
      } else {
        vm->await_start(deadline);
      }
    } catch (const Error& error) {
      vm->kill();
      if (error.code() == "cancelled") throw;
      throw Error("boot_failed", fmt::format("QEMU did not start: {}\n{}", error.cause(), vm->complaints()));
    }
    return vm;
  }

  std::unique_ptr<Vm> adopt(const fs::path& folder, const ProcessIdentity& identity) override {
    auto process = Process::adopt(identity);
    return process ? std::make_unique<QemuVm>(folder, std::move(*process)) : nullptr;
  }

  void clear(const std::string& id) override { cgroups_->remove(id); }

 private:
  void prepare() {
    const std::scoped_lock lock(preparing_);
    if (files_) return;
    BootFiles files;
    fixed_key_ = join({join(qemu_arguments({.accelerator = accelerator_}), " "), processor_description(),
                       digest_of(files.kernel), digest_of(files.initramfs)},
                      " ");
    files_ = std::move(files);
  }

  Process spawn(const VmSpec& spec, const Fd& memory) {
    const Fd control = listen_unix(spec.folder / kControlSocket, SOCK_STREAM);
    const Fd channel = listen_unix(spec.folder / kChannelSocket, SOCK_STREAM);
    const Fd disk = Fd::open(spec.disk, O_RDWR);
    const Fd log = Fd::open(spec.folder / kVmmLog, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    const Fd devices = spec.restore != nullptr ? Fd::open(spec.restore->devices, O_RDONLY) : Fd();
    // One processor more than the guest's, for the VMM's own threads.
    const CgroupEntrance cgroup =
        cgroups_->create(spec.id, Limits{.cpus = spec.cpus + 1, .memory = memory_limit(spec)});
    const Confinement confinement{
        .cgroup = &cgroup, .netns = spec.netns, .device_group = isolates() ? kvm_group() : std::nullopt};

    Spawn spawn{
        .argv = qemu_arguments({.accelerator = accelerator_,
                                .start = start_of(spec),
                                .name = spec.id,
                                .cpus = spec.cpus,
                                .memory = spec.memory,
                                .tsc_khz = tsc_khz()}),
        .inherit_env = false,
        .cwd = "/",
        .err = log.get(),
        // In the order of QemuFd.
        .fds = {control.get(), channel.get(), files_->kernel.get(), files_->initramfs.get(), disk.get(), spec.tap},
        .own_session = true,
        .before_exec = [&] { return confinement.enter(); }};
    if (memory) spawn.fds.push_back(memory.get());
    if (devices) spawn.fds.push_back(devices.get());
    return Process::spawn(spawn);
  }

  Accelerator accelerator_;
  const Cgroups* cgroups_;
  std::mutex preparing_;
  std::optional<BootFiles> files_;
  std::string fixed_key_;
};

}  // namespace

std::unique_ptr<Driver> make_qemu_driver(Accelerator accelerator, const Cgroups& cgroups) {
  return std::make_unique<QemuDriver>(accelerator, cgroups);
}

}  // namespace space::agent
