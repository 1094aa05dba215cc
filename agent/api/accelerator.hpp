#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/vm/cgroup.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/qemu_arguments.hpp"
#include "support/base/codec.hpp"

namespace space::agent {

struct AcceleratorChoice {
  Accelerator accelerator = Accelerator::kTcg;
  std::string reason;
  SPACE_FIELDS(accelerator, reason)
};

// Boots a VM with a blank disk as far as its daemon. Returns why that failed, or nothing if it worked.
std::optional<std::string> try_boot(Driver& driver, const std::filesystem::path& data, Duration limit);
std::optional<std::string> try_boot(Accelerator accelerator, const Cgroups& cgroups, const std::filesystem::path& data,
                                    Duration limit);

// What was asked for, or else KVM if a guest really boots on it: on some nested hosts the device opens and then hangs.
// While VMs of an earlier agent run, its choice stands, so that no emulated VM is ever taken for an isolated one.
AcceleratorChoice choose_accelerator(const std::optional<std::string>& asked, const Cgroups& cgroups,
                                     const std::filesystem::path& data);

}  // namespace space::agent
