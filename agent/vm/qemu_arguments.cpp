#include "agent/vm/qemu_arguments.hpp"

#include <fmt/core.h>

#include "guest/protocol/machine.hpp"

namespace space::agent {
namespace {

std::string path_of(QemuFd fd) { return fmt::format("/proc/self/fd/{}", static_cast<int>(fd)); }

std::string kernel_command_line(const QemuMachine& machine) {
  std::string line = "console=ttyS0 quiet panic=-1 reboot=t cryptomgr.notests";
  if (machine.accelerator == Accelerator::kTcg) {
    // On a busy host an emulated kernel cannot time its own clock, and hangs in trying.
    line += fmt::format(" tsc_early_khz={} lpj={} no_timer_check tsc=reliable", machine.tsc_khz, machine.tsc_khz * 4);
  }
  return line;
}

std::string memory_backend(const QemuMachine& machine) {
  if (machine.start == QemuStart::kBoot) {
    return fmt::format("memory-backend-ram,id=ram,size={}", machine.memory.count());
  }
  return fmt::format("memory-backend-file,id=ram,size={},mem-path={},share={}", machine.memory.count(),
                     path_of(kMemoryFd), machine.start == QemuStart::kBootToSave ? "on" : "off");
}

std::string listener(std::string_view id, QemuFd fd) {
  return fmt::format("socket,id={},fd={},server=on,wait=off", id, static_cast<int>(fd));
}

}  // namespace

std::vector<std::string> qemu_arguments(const QemuMachine& machine) {
  const bool kvm = machine.accelerator == Accelerator::kKvm;
  std::vector<std::string> arguments{kQemuProgram, "-nodefaults", "-no-user-config"};
  const auto add = [&](const char* option, std::string value) {
    arguments.emplace_back(option);
    arguments.push_back(std::move(value));
  };
  add("-name", machine.name);
  add("-display", "none");
  add("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  add("-machine", "microvm,memory-backend=ram,rtc=on,dump-guest-core=off,mem-merge=off");
  add("-accel", kvm ? "kvm" : "tcg,tb-size=64");
  // Told that string instructions are fast, a guest copies memory with them, and QEMU emulates them a byte at a time.
  add("-cpu", kvm ? "host" : "max,-erms,-fsrm");
  add("-smp", std::to_string(machine.cpus));
  add("-m", fmt::format("{}B", machine.memory.count()));
  add("-object", memory_backend(machine));
  // QEMU stays after the guest's end, so that the console can still be read.
  add("-action", "reboot=shutdown,shutdown=pause");

  add("-kernel", path_of(kKernelFd));
  add("-initrd", path_of(kInitramfsFd));
  add("-append", kernel_command_line(machine));

  add("-chardev", listener("control", kControlFd));
  add("-mon", "chardev=control,mode=control");
  // A ring, so that a guest which floods its console fills nothing, even while the agent is away.
  add("-chardev", fmt::format("ringbuf,id=console,size={}", kConsoleBytes));
  add("-serial", "chardev:console");

  add("-add-fd", fmt::format("fd={},set=1", static_cast<int>(kDiskFd)));
  add("-blockdev", "driver=file,node-name=disk,filename=/dev/fdset/1,locking=off,discard=unmap");
  // On a full store the VM pauses and the write is tried again, so the guest never sees it fail.
  add("-device", "virtio-blk-device,drive=disk,werror=enospc");
  add("-device", "virtio-rng-device");
  add("-device", "virtio-balloon-device,free-page-reporting=on");
  add("-netdev", fmt::format("tap,id=nic,fd={}", static_cast<int>(kTapFd)));
  add("-device", fmt::format("virtio-net-device,netdev=nic,mac={}", guest::kMacAddress));
  add("-chardev", listener("channel", kChannelFd));
  add("-device", "virtio-serial-device,max_ports=2");
  add("-device", fmt::format("virtserialport,chardev=channel,name={}", guest::kPortName));

  if (machine.start == QemuStart::kRestore || machine.start == QemuStart::kRestoreCheckpoint) add("-incoming", "defer");
  if (machine.start == QemuStart::kRestoreCheckpoint) {
    // A checkpoint has the devices alone, without the head and the tail of a migration.
    add("-global", "migration.send-configuration=off");
    add("-machine", "suppress-vmdesc=on");
  }
  return arguments;
}

}  // namespace space::agent
