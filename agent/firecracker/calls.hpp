#pragma once

#include <string>
#include <vector>

#include "agent/firecracker/setup/settings.hpp"
#include "support/base/codec.hpp"
#include "support/base/json.hpp"
#include "support/base/units.hpp"

// Every call that the driver makes of Firecracker's API, as values, so that a test can hold them to its specification.
namespace space::agent::firecracker {

// The names in a jail. A snapshot remembers those of its devices, so they are the same for every VM.
constexpr const char* kApiSocket = "api.sock";
constexpr const char* kChannelSocket = "channel.sock";
constexpr const char* kConsole = "console";
constexpr const char* kDisk = "disk";
constexpr const char* kKernel = "vmlinux";
constexpr const char* kInitramfs = "initramfs.cpio";
// These two are also the names in a saved VM's folder.
constexpr const char* kMemory = "memory";
constexpr const char* kDevices = "devices";
// A checkpoint's memory with all its zeros. The other name is taken in a VM that was restored.
constexpr const char* kWholeMemory = "memory.whole";

struct ApiCall {
  std::string method;
  std::string path;
  Json body;
  SPACE_FIELDS(method, path, body)
};

struct Hardware {
  int cpus = 1;
  Bytes memory;     // a whole number of MiB
  std::string tap;  // its name
  RateLimits rates;
};

// After the last of these two lists, the guest is executing.
std::vector<ApiCall> boot_calls(const Hardware& hardware);
std::vector<ApiCall> restore_calls();
ApiCall state_call();
ApiCall pause_call();
ApiCall resume_call();
ApiCall save_call(const char* memory = kMemory);
// A snapshot to a path that cannot be written. It is refused once the devices have prepared for it.
ApiCall reset_vsock_call();

}  // namespace space::agent::firecracker
