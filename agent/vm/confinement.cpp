#include "agent/vm/confinement.hpp"

#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace space::agent {
namespace {

// Above the ranges that systemd and container engines hand out. With its pid added, each VMM has a user of its own,
// which needs no bookkeeping and holds across all the agents of a machine.
constexpr uid_t kFirstUser = 0x7000'0000;

}  // namespace

bool Confinement::enter() const {
  const uid_t user = kFirstUser + getpid();
  const gid_t group = device_group.value_or(user);
  const rlimit no_core{0, 0};
  return cgroup->enter() && setns(netns, CLONE_NEWNET) == 0 && setrlimit(RLIMIT_CORE, &no_core) == 0 &&
         setgroups(1, &group) == 0 && setresgid(user, user, user) == 0 && setresuid(user, user, user) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

}  // namespace space::agent
