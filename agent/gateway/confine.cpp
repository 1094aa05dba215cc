#include "agent/gateway/confine.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/netlink.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <initializer_list>
#include <memory>

#include "agent/gateway/decision_log.hpp"
#include "support/base/error.hpp"

namespace space::gateway {
namespace {

// A user id made from the pid is shared with no running process, whatever the number of agents on the machine.
// systemd hands out no id in the 2^22 from here.
constexpr uid_t kFirstUser = 0x7e000000;
constexpr rlim_t kDescriptors = 1 << 20;

void set_limits() {
  rlimit descriptors{kDescriptors, kDescriptors};
  if (setrlimit(RLIMIT_NOFILE, &descriptors) < 0) {
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
  }
  const rlimit file_size{kLargestFile, kLargestFile};
  check_errno(setrlimit(RLIMIT_FSIZE, &file_size), "limit the size of the gateway's logs");
}

void give_up_root() {
  constexpr std::string_view kDoing = "give up the gateway's privileges";
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    check_errno(prctl(PR_CAPBSET_DROP, capability), kDoing);
  }
  const uid_t user = kFirstUser + static_cast<uid_t>(getpid());
  check_errno(setgroups(0, nullptr), kDoing);
  check_errno(setresgid(user, user, user), kDoing);
  check_errno(setresuid(user, user, user), kDoing);
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> none{};
  check_errno(syscall(SYS_capset, &header, none.data()), kDoing);
}

constexpr std::array kPlainCalls{SCMP_SYS(accept),
                                 SCMP_SYS(accept4),
                                 SCMP_SYS(bind),
                                 SCMP_SYS(brk),
                                 SCMP_SYS(clock_gettime),
                                 SCMP_SYS(close),
                                 SCMP_SYS(connect),
                                 SCMP_SYS(epoll_create1),
                                 SCMP_SYS(epoll_ctl),
                                 SCMP_SYS(epoll_pwait),
                                 SCMP_SYS(epoll_wait),
                                 SCMP_SYS(exit),
                                 SCMP_SYS(exit_group),
                                 SCMP_SYS(fstat),
                                 SCMP_SYS(ftruncate),
                                 SCMP_SYS(futex),
                                 SCMP_SYS(getpeername),
                                 SCMP_SYS(getpid),
                                 SCMP_SYS(getrandom),
                                 SCMP_SYS(getsockname),
                                 SCMP_SYS(getsockopt),
                                 SCMP_SYS(gettid),
                                 SCMP_SYS(gettimeofday),
                                 SCMP_SYS(lseek),
                                 SCMP_SYS(madvise),
                                 SCMP_SYS(mremap),
                                 SCMP_SYS(munmap),
                                 SCMP_SYS(newfstatat),
                                 SCMP_SYS(poll),
                                 SCMP_SYS(read),
                                 SCMP_SYS(recvfrom),
                                 SCMP_SYS(recvmsg),
                                 SCMP_SYS(restart_syscall),
                                 SCMP_SYS(rt_sigprocmask),
                                 SCMP_SYS(rt_sigreturn),
                                 SCMP_SYS(sendfile),
                                 SCMP_SYS(sendmsg),
                                 SCMP_SYS(sendto),
                                 SCMP_SYS(setsockopt),
                                 SCMP_SYS(shutdown),
                                 SCMP_SYS(time),

                                 SCMP_SYS(uname),
                                 SCMP_SYS(write),
                                 SCMP_SYS(writev),
                                 SCMP_SYS(pread64),
                                 SCMP_SYS(pwrite64)};

scmp_arg_cmp equals(unsigned argument, scmp_datum_t value) { return {argument, SCMP_CMP_EQ, value, 0}; }
scmp_arg_cmp lacks(unsigned argument, scmp_datum_t bits) { return {argument, SCMP_CMP_MASKED_EQ, bits, 0}; }

// Other calls fail rather than kill, since libraries try calls that they can do without. This sets no_new_privs too.
void filter_system_calls() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  const auto check = [](int result) {
    if (result < 0) throw_errno("filter the gateway's system calls", -result);
  };
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    check(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, conditions.size(), conditions.begin()));
  };
  check(seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_TSYNC, 1));
  for (const int call : kPlainCalls) allow(call);
  allow(SCMP_SYS(socket), {equals(0, AF_INET)});
  allow(SCMP_SYS(socket), {equals(0, AF_INET6)});
  allow(SCMP_SYS(socket), {equals(0, AF_NETLINK), equals(2, NETLINK_ROUTE)});  // to list the node's addresses
  allow(SCMP_SYS(openat), {lacks(2, O_ACCMODE | O_CREAT | O_TRUNC)});          // the resolver's settings
  allow(SCMP_SYS(ioctl), {equals(1, FIONBIO)});
  for (const int command : {F_GETFD, F_SETFD, F_GETFL, F_SETFL}) allow(SCMP_SYS(fcntl), {equals(1, command)});
  allow(SCMP_SYS(mmap), {lacks(2, PROT_EXEC)});
  allow(SCMP_SYS(mprotect), {lacks(2, PROT_EXEC)});
  check(seccomp_load(filter.get()));
}

}  // namespace

void confine() {
  set_limits();
  give_up_root();
  filter_system_calls();
}

}  // namespace space::gateway
