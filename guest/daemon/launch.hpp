#pragma once

#include <sys/types.h>

#include "guest/daemon/cgroups.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/fd.hpp"

namespace space::guest {

// The daemon's ends, which never block. With a terminal, `in` and `out` are its master and there is no `err`.
struct Launched {
  pid_t pid = 0;
  Fd in;
  Fd out;
  Fd err;
};

// Forks into the cgroup and returns at once. All that needs the disk happens in the child, which reports a failure on
// its stderr and in its exit code.
Launched launch(const Start& start, const Cgroup& cgroup);

}  // namespace space::guest
