#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/base/units.hpp"

namespace space::agent {

enum class Accelerator { kKvm, kTcg };
constexpr auto enum_names(Accelerator /*unused*/) { return std::array{"kvm", "tcg"}; }

// QEMU opens no path of ours: it inherits all that it needs, under these numbers.
enum QemuFd : int { kControlFd = 3, kChannelFd, kKernelFd, kInitramfsFd, kDiskFd, kTapFd, kMemoryFd, kDevicesFd };

enum class QemuStart { kBoot, kBootToSave, kRestore, kRestoreCheckpoint };

constexpr const char* kQemuProgram = "qemu-system-x86_64";
constexpr size_t kConsoleBytes = 65536;

struct QemuMachine {
  Accelerator accelerator = Accelerator::kTcg;
  QemuStart start = QemuStart::kBoot;
  std::string name;
  int cpus = 1;
  Bytes memory;
  uint64_t tsc_khz = 0;  // the host's, which an emulated guest shares
};

// The whole command line. No argument holds a user's text.
std::vector<std::string> qemu_arguments(const QemuMachine& machine);

}  // namespace space::agent
