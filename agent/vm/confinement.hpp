#pragma once

#include <sys/types.h>

#include <cstdint>

#include "agent/vm/cgroup.hpp"
#include "agent/vm/jail_root.hpp"
#include "support/base/process.hpp"

namespace space::agent {

// A user for one VMM alone. It needs no bookkeeping, and holds across all the agents of a machine.
uid_t vmm_user(pid_t pid);
// The caller's pid as the host knows it, until it leaves the host's mounts. Makes system calls only. -1 on failure.
pid_t pid_on_host();

struct Confinement {
  const CgroupEntrance* cgroup = nullptr;
  const JailRoot* root = nullptr;
  int netns = -1;
  uint64_t largest_file = 0;  // in bytes
  uint64_t threads = 0;
  int unpunched_fd = -1;  // fallocate() on this number succeeds, and does nothing
};

// Starts a program as the first process of a new pid namespace.
Process spawn_alone(const Spawn& spawn);
// Starts a program of the jail as a user of its own with no privilege, alone in its pid, mount and IPC namespaces.
Process spawn_confined(Spawn spawn, const Confinement& confinement);

}  // namespace space::agent
