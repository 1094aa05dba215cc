#pragma once

#include <sys/types.h>

#include <optional>

#include "agent/vm/cgroup.hpp"

namespace space::agent {

// What a VMM gives up between fork and exec.
struct Confinement {
  const CgroupEntrance* cgroup = nullptr;
  int netns = -1;
  std::optional<gid_t> device_group;  // the one group that it keeps, to open /dev/kvm

  // Makes system calls only. Returns false with errno set.
  bool enter() const;
};

}  // namespace space::agent
