#include "agent/vm/confinement.hpp"

#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstddef>
#include <future>

#include "support/base/error.hpp"

// All but the last two functions run between fork and exec: they make system calls only, and fail with errno set.
namespace space::agent {
namespace {

// Above the ranges that systemd and container engines hand out.
constexpr uid_t kFirstUser = 0x7000'0000;

// The /proc inside lists the VMM alone, which opens its descriptors through it.
bool enter_jail(const JailRoot& root) {
  return setns(root.mount_namespace(), CLONE_NEWNS) == 0 && unshare(CLONE_NEWNS | CLONE_NEWIPC) == 0 &&
         mount("proc", "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, "subset=pid") == 0;
}

bool limit(int resource, rlim_t most) {
  const rlimit both{most, most};
  return setrlimit(resource, &both) == 0;
}

bool become(uid_t user) {
  return setgroups(0, nullptr) == 0 && setresgid(user, user, user) == 0 && setresuid(user, user, user) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

// Written out, since libseccomp allocates.
bool skip_fallocate_on(int fd) {
  std::array<sock_filter, 8> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 5),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<uint32_t>(fd), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{.len = steps.size(), .filter = steps.data()};
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

bool enter(const Confinement& confinement) {
  const pid_t pid = pid_on_host();
  return pid > 0 && confinement.cgroup->enter() && setns(confinement.netns, CLONE_NEWNET) == 0 &&
         enter_jail(*confinement.root) && limit(RLIMIT_CORE, 0) && limit(RLIMIT_FSIZE, confinement.largest_file) &&
         limit(RLIMIT_NPROC, confinement.threads) && become(vmm_user(pid)) &&
         (confinement.unpunched_fd < 0 || skip_fallocate_on(confinement.unpunched_fd));
}

}  // namespace

uid_t vmm_user(pid_t pid) { return kFirstUser + pid; }

// getpid() gives 1 in the new namespace, while the host's /proc still tells the host's number.
pid_t pid_on_host() {
  std::array<char, 16> digits{};
  const ssize_t length = readlink("/proc/self", digits.data(), digits.size());
  pid_t pid = -1;
  if (length > 0) std::from_chars(digits.data(), digits.data() + length, pid);
  return pid;
}

Process spawn_alone(const Spawn& spawn) {
  // On a thread that ends here, since all later children of a thread go to its new pid namespace.
  const auto start = [&] {
    check_errno(unshare(CLONE_NEWPID), "make a pid namespace");
    return Process::spawn(spawn);
  };
  return std::async(std::launch::async, start).get();
}

Process spawn_confined(Spawn spawn, const Confinement& confinement) {
  spawn.before_exec = [&] { return enter(confinement); };
  return spawn_alone(spawn);
}

}  // namespace space::agent
