#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/firecracker/setup/settings.hpp"
#include "agent/vm/cgroup.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/qemu_arguments.hpp"
#include "agent/wire/driver_report.hpp"
#include "support/base/codec.hpp"

namespace space::agent {

class Node;
class Store;

// It is stored as accelerator.json.
struct DriverChoice {
  int format = 1;
  Vmm vmm = Vmm::kQemu;
  Accelerator accelerator = Accelerator::kTcg;
  std::string reason;
  SPACE_FIELDS(format, vmm, accelerator, reason)
};

// What was asked for, or else the first on which a guest really boots: Firecracker, QEMU on KVM, QEMU emulated.
// While VMs of an earlier agent run, its choice stands, so that none is orphaned, and no emulated VM is ever taken for
// an isolated one. `accelerator` is SPACE_ACCEL.
DriverChoice choose_driver(const std::optional<std::string>& accelerator, const DriverSettings& settings,
                           const Cgroups& cgroups, const std::filesystem::path& data);

// The same for a node with no VM. `obstacle_to` says why a candidate does not work, or nothing if it does.
DriverChoice choose_afresh(const std::optional<std::string>& accelerator, std::optional<Vmm> vmm,
                           const std::function<std::optional<std::string>(const DriverChoice&)>& obstacle_to);

// Needs no program until a VM starts, so it can always adopt and end VMs. `cgroups` must outlive it.
std::unique_ptr<Driver> make_driver(const DriverChoice& choice, const DriverSettings& settings, const Cgroups& cgroups);

wire::DriverReport report_driver(Driver& driver, const Store& store, const Node& node);

}  // namespace space::agent
