#pragma once

#include <memory>

#include "agent/firecracker/setup/settings.hpp"
#include "agent/vm/cgroup.hpp"
#include "agent/vm/driver.hpp"

namespace space::agent {

constexpr int kMaxFirecrackerCpus = 32;

// Firecracker on KVM, under its jailer. Each start uses the program that is installed at that moment.
// `cgroups` must outlive it.
std::unique_ptr<Driver> make_firecracker_driver(DriverSettings settings, const Cgroups& cgroups);

}  // namespace space::agent
