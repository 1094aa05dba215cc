#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "support/base/units.hpp"

namespace space::agent {

enum class Vmm { kQemu, kFirecracker };
constexpr auto enum_names(Vmm /*unused*/) { return std::array{"qemu", "firecracker"}; }

// What each VM on Firecracker may do in a second. Zero is no limit.
struct RateLimits {
  Bytes disk = Bytes::mib(512);
  uint64_t disk_operations = 20'000;
  Bytes network = Bytes::mib(256);  // each way
};

struct DriverSettings {
  std::optional<Vmm> vmm;                            // with none, the best that works
  std::optional<std::filesystem::path> firecracker;  // absolute; with none, it is looked for in the PATH
  RateLimits rates;
};

inline constexpr std::array kRateSettings{"SPACE_DISK_RATE", "SPACE_DISK_IOPS", "SPACE_NETWORK_RATE"};

// From SPACE_DRIVER, SPACE_FIRECRACKER and the three above. Throws "bad_setting".
DriverSettings driver_settings();

}  // namespace space::agent
