#include "agent/vm/qemu.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "agent/vm/boot_files.hpp"
#include "agent/vm/confinement.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/processor.hpp"
#include "agent/vm/qemu_files.hpp"
#include "agent/vm/qemu_vm.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/base/unix_socket.hpp"

namespace space::agent {
namespace {

constexpr Bytes kVmmMemory = Bytes::mib(256);
// Beside one for each CPU. The disk takes up to 64.
constexpr uint64_t kVmmThreads = 128;
// What QEMU 7.2 picks when it emulates. Otherwise an agent's first clone may start twice.
constexpr int kUsualMemoryNumber = 16;

struct Jail {
  fs::path program;
  std::string version;
  JailRoot root;
};

// Ends a QEMU that fails this step of its start, and tells what it said.
void or_kill(QemuVm& vm, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    vm.kill();
    if (error.code() == "cancelled") throw;
    throw Error("boot_failed", fmt::format("QEMU did not start: {}\n{}", error.cause(), vm.complaints()));
  }
}

// A clone's first write to a page that the snapshot left blank fills it in the shared file, then copies it. The
// kernel charges both to the clone.
Bytes memory_limit(const VmSpec& spec) {
  return Bytes((spec.memory.count() * (spec.restore != nullptr ? 2 : 1)) + kVmmMemory.count());
}

QemuStart start_of(const VmSpec& spec) {
  if (spec.restore != nullptr) return spec.restore->is_checkpoint ? QemuStart::kRestoreCheckpoint : QemuStart::kRestore;
  return spec.will_be_saved ? QemuStart::kBootToSave : QemuStart::kBoot;
}

class QemuDriver final : public Driver {
 public:
  QemuDriver(Accelerator accelerator, const Cgroups& cgroups) : accelerator_(accelerator), cgroups_(&cgroups) {}

  bool isolates() const override { return accelerator_ == Accelerator::kKvm; }

  std::string snapshot_key() override {
    // Looked at each time, because QEMU may be upgraded while the agent runs.
    struct stat program{};
    if (const auto path = find_program(kQemuProgram)) stat(path->c_str(), &program);
    return fmt::format("{} {} {} {}", to_json(origin()).dump(),
                       join(qemu_arguments({.accelerator = accelerator_}), " "), program.st_size, program.st_mtime);
  }

  wire::SnapshotOrigin origin() override {
    prepare();
    wire::SnapshotOrigin origin{.vmm = "qemu", .kernel = files_->kernel_digest, .initramfs = files_->initramfs_digest};
    if (find_program(kQemuProgram)) origin.version = current_jail()->version;
    return on_this_host(std::move(origin));
  }

  MemoryImage load(const fs::path& folder) override {
    return {.memory = sealed_copy(folder / kSavedMemory), .devices = folder / kSavedDevices};
  }

  std::unique_ptr<Vm> start(const VmSpec& spec, const Deadline& deadline) override {
    prepare();
    if (spec.restore == nullptr) return launch(spec, -1, deadline);
    auto vm = spec.restore->is_checkpoint ? launch_checkpoint(spec, deadline) : launch_clone(spec, deadline);
    or_kill(*vm, [&] { vm->restore(*spec.restore, deadline); });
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
    if (!files_) files_.emplace();
  }

  std::shared_ptr<const Jail> current_jail() {
    const std::scoped_lock lock(preparing_);
    if (!jail_ || !jail_->root.is_current()) {
      const fs::path program = qemu_program();
      jail_ = std::make_shared<const Jail>(
          Jail{program, qemu_version(program), JailRoot(qemu_files(program, accelerator_))});
    }
    return jail_;
  }

  std::unique_ptr<QemuVm> launch(const VmSpec& spec, int unpunched_fd, const Deadline& deadline) {
    Fd memory = spec.will_be_saved ? blank_memory_file(spec.memory) : Fd();
    OutputPipe::make(spec.folder / kVmmLog);
    // Held until the VM has opened it too, or it would lose the words of a QEMU that ends at once.
    const Fd log = OutputPipe::open(spec.folder / kVmmLog);
    Process process = spawn(spec, log, spec.restore != nullptr ? spec.restore->memory : memory, unpunched_fd);
    auto vm = std::make_unique<QemuVm>(spec.folder, std::move(process), std::move(memory));
    or_kill(*vm, [&] { vm->await_start(deadline); });
    return vm;
  }

  // QEMU drops the pages that a guest has freed only after it has punched them out of the memory's file, which the seal
  // forbids. So that call is made to seem to work. It is known by its descriptor alone, whose number must be chosen
  // before QEMU starts, and must never be the disk's: a QEMU that picks another is ended before its guest runs.
  std::unique_ptr<QemuVm> launch_clone(const VmSpec& spec, const Deadline& deadline) {
    for (int tries = 0; tries < 2; ++tries) {
      const int expected = memory_number_;
      auto vm = launch(spec, expected, deadline);
      const int number = vm->number_of(spec.restore->memory, expected);
      if (number == expected) return vm;
      vm->kill();
      memory_number_ = number;
    }
    return launch(spec, -1, deadline);
  }

  // QEMU insists on a file that it can write. One of its own costs no memory, and can spoil no other VM.
  std::unique_ptr<QemuVm> launch_checkpoint(VmSpec spec, const Deadline& deadline) {
    const MemoryImage own{.memory = private_copy(spec.restore->memory, spec.disk.parent_path()),
                          .devices = spec.restore->devices,
                          .is_checkpoint = true};
    spec.restore = &own;
    return launch(spec, -1, deadline);
  }

  Process spawn(const VmSpec& spec, const Fd& log, const Fd& memory, int unpunched_fd) {
    const std::shared_ptr<const Jail> jail = current_jail();
    const Fd control = listen_unix(spec.folder / kControlSocket, SOCK_STREAM);
    const Fd channel = listen_unix(spec.folder / kChannelSocket, SOCK_STREAM);
    const Fd disk = Fd::open(spec.disk, O_RDWR);
    const Fd devices = spec.restore != nullptr ? Fd::open(spec.restore->devices, O_RDONLY) : Fd();
    // One processor more than the guest's, for the VMM's own threads.
    const CgroupEntrance cgroup =
        cgroups_->create(spec.id, Limits{.cpus = spec.cpus + 1, .memory = memory_limit(spec)});

    Spawn spawn{
        .argv = qemu_arguments({.accelerator = accelerator_,
                                .start = start_of(spec),
                                .name = spec.id,
                                .cpus = spec.cpus,
                                .memory = spec.memory,
                                .tsc_khz = tsc_khz()}),
        .inherit_env = false,
        .err = log.get(),
        // In the order of QemuFd.
        .fds = {control.get(), channel.get(), files_->kernel.get(), files_->initramfs.get(), disk.get(), spec.tap},
        .own_session = true};
    spawn.argv[0] = jail->program;
    if (memory) spawn.fds.push_back(memory.get());
    if (devices) spawn.fds.push_back(devices.get());
    return spawn_confined(std::move(spawn),
                          {.cgroup = &cgroup,
                           .root = &jail->root,
                           .netns = spec.netns,
                           .largest_file = std::max<uint64_t>(fs::file_size(spec.disk), spec.memory.count()),
                           .threads = spec.cpus + kVmmThreads,
                           .unpunched_fd = unpunched_fd});
  }

  Accelerator accelerator_;
  const Cgroups* cgroups_;
  std::mutex preparing_;
  std::optional<BootFiles> files_;
  std::shared_ptr<const Jail> jail_;
  std::atomic<int> memory_number_ = kUsualMemoryNumber;
};

}  // namespace

std::unique_ptr<Driver> make_qemu_driver(Accelerator accelerator, const Cgroups& cgroups) {
  return std::make_unique<QemuDriver>(accelerator, cgroups);
}

}  // namespace space::agent
