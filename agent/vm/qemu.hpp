#pragma once

#include <memory>

#include "agent/vm/cgroup.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/qemu_arguments.hpp"

namespace space::agent {

// QEMU's microvm, on KVM or emulated. `cgroups` must outlive it.
std::unique_ptr<Driver> make_qemu_driver(Accelerator accelerator, const Cgroups& cgroups);

}  // namespace space::agent
