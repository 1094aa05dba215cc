#include "guest/daemon/boot.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/daemon/cgroups.hpp"
#include "guest/daemon/console.hpp"
#include "support/base/deadline.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

constexpr rlim_t kMaxOpenFiles = 1 << 19;
constexpr int kPriority = -10;

// An image may hold anything at all where a mount point belongs.
void mount_at(const std::string& path, const char* type, unsigned long flags, const std::string& options = "") {
  const std::string doing = "mount " + path;
  if (!fs::is_directory(fs::symlink_status(path))) {
    unlink(path.c_str());
    check_errno(mkdir(path.c_str(), 0755), doing);
  }
  check_errno(mount(type, path.c_str(), type, flags, options.c_str()), doing);
}

void load_modules() {
  for (const std::string& name : list_folder("/modules")) {
    const std::string doing = "load the module " + name;
    const fs::path path = "/modules/" + name;
    check_errno(syscall(SYS_finit_module, Fd::open(path, O_RDONLY).get(), "", 0), doing);
    fs::remove(path);
  }
}

void enter_disk() {
  mount_at("/dev", "devtmpfs", MS_NOSUID);
  await_device(fmt::format("the disk {}", kDiskDevice), [] { return access(kDiskDevice, F_OK) == 0; });
  make_folders("/disk");
  // Inode tables that were never written read as zeros, and writing them would only unshare a clone's blocks.
  // With discard, a deleted file gives its room back to the node's store.
  check_errno(mount(kDiskDevice, "/disk", "ext4", MS_NOATIME, "noinit_itable,discard"), "mount the disk as ext4");
  check_errno(umount("/dev"), "unmount /dev");
  check_errno(chdir("/disk"), "enter the disk");
  check_errno(mount(".", "/", nullptr, MS_MOVE, nullptr), "move the disk to /");
  check_errno(chroot("."), "make the disk the root");
}

void mount_system_folders() {
  constexpr unsigned long kInert = MS_NOSUID | MS_NODEV | MS_NOEXEC;
  mount_at("/proc", "proc", kInert);
  mount_at("/sys", "sysfs", kInert);
  mount_at("/sys/fs/cgroup", "cgroup2", kInert);
  mount_at("/dev", "devtmpfs", MS_NOSUID, "mode=755,size=1m");
  mount_at("/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666");
  // Files in memory cannot be killed, so together these must leave room for commands.
  const uint64_t memory = workload_memory();
  mount_at("/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777,size=" + std::to_string(memory / 2));
  mount_at("/run", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755,size=" + std::to_string(memory / 8));
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("/proc/self/fd/0", "/dev/stdin");
  fs::create_symlink("/proc/self/fd/1", "/dev/stdout");
  fs::create_symlink("/proc/self/fd/2", "/dev/stderr");
  make_folders("/run/lock", 01777);
  try_to([] { make_folders("/tmp", 01777); });
  try_to([] { make_folders("/etc", 0755); });
}

// The kernel never picks the first process when it kills for memory, so that needs no setting.
void protect_daemon() {
  check_errno(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT), "lock the daemon in memory");
  check_errno(setpriority(PRIO_PROCESS, 0, kPriority), "raise the daemon's priority");
  // Otherwise the daemon would interrupt a process at each small write, instead of finding its pipe full.
  const sched_param batch{};
  check_errno(sched_setscheduler(0, SCHED_BATCH, &batch), "set the daemon's scheduling");
  const rlimit files{kMaxOpenFiles, kMaxOpenFiles};
  check_errno(setrlimit(RLIMIT_NOFILE, &files), "raise the limit on open files");
  // Buffers come and go with every message, and fresh pages are slow under emulation.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

// A freeze of the disk waits for three of the kernel's grace periods, which otherwise take 12 ms each.
void hasten_grace_periods() {
  try_to([] { write_file("/sys/kernel/rcu_expedited", "1"); });
}

}  // namespace

void boot() {
  umask(0);
  protect_daemon();
  load_modules();
  enter_disk();
  mount_system_folders();
  hasten_grace_periods();
  umask(022);
}

void await_device(const std::string& what, const std::function<bool()>& present) {
  const Deadline deadline(30s);
  while (!present()) {
    if (!deadline.pause(2ms)) throw Error("no_device", "cannot find " + what);
  }
}

}  // namespace space::guest
