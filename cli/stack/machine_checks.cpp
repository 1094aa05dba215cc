#include "cli/stack/machine_checks.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/stack/database.hpp"
#include "cli/stack/postgres_programs.hpp"
#include "cli/stack/settings.hpp"
#include "support/base/error.hpp"
#include "support/base/process.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::cli {
namespace {

constexpr Bytes kLeastSpace = Bytes::gib(1);
constexpr Bytes kAmpleSpace = Bytes::gib(5);

// Each check returns what it found, or throws this.
Error lack(std::string cause, std::string remedy) { return {"missing", std::move(cause), std::move(remedy)}; }

std::string program(std::string_view name, std::string_view package, std::string_view purpose) {
  if (const auto path = find_program(name)) return *path;
  throw lack(fmt::format("{} is not installed; it {}", name, purpose), fmt::format("sudo apt install {}", package));
}

std::string settings() {
  refuse_server_setting();
  database_setting();
  store_size_setting();
  return "SPACE_ACCEL is " + accelerator_setting().value_or("not set");
}

std::string postgresql() {
  if (const auto database = database_setting()) return "not needed: state is in " + database->shown;
  return postgres_programs_for(database_data(Home::find()));
}

std::string root() {
  if (geteuid() == 0) return "running as root";
  return program("sudo", "sudo", "starts the agent as root");
}

// The home may not exist yet, and will then be on the file system of its nearest parent that does.
struct statfs home_file_system() {
  struct statfs status{};
  fs::path path = Home::find().path();
  while (statfs(path.c_str(), &status) < 0 && path.has_relative_path()) path = path.parent_path();
  return status;
}

std::string ample_space(Bytes free) {
  if (free >= kAmpleSpace) return free.rounded() + " free";
  throw lack(fmt::format("only {} is free for the home", free.rounded()),
             fmt::format("make room for {}, or set SPACE_HOME to a larger disk", kAmpleSpace.text()));
}

std::string_view btrfs() {
  if (read_file("/proc/filesystems").find("\tbtrfs\n") != std::string::npos) return "in the kernel";
  utsname system{};
  uname(&system);
  const auto modules = read_file_if_present(fs::path("/lib/modules") / system.release / "modules.dep");
  if (modules && modules->find("/btrfs.ko") != std::string::npos) return "a module of the kernel";
  throw lack("this kernel has no btrfs, which holds the disks",
             "install your distribution's standard kernel and its modules, or run `sudo modprobe btrfs` on the host");
}

std::string device(const std::string& path, std::string_view module, std::string_view purpose) {
  if (fs::exists(path)) return path;
  throw lack(fmt::format("{} is missing; it {}", path, purpose),
             fmt::format("run `sudo modprobe {}`, or pass the device into this container", module));
}

std::string_view cgroups() {
  if (const auto controllers = read_file_if_present("/sys/fs/cgroup/cgroup.controllers")) {
    const auto names = split(trim(*controllers), ' ');
    if (std::ranges::count(names, "memory") > 0 && std::ranges::count(names, "cpu") > 0) return "version 2";
  } else if (fs::exists("/sys/fs/cgroup/memory") && fs::exists("/sys/fs/cgroup/cpu")) {
    return "version 1";
  }
  throw lack("/sys/fs/cgroup lacks the memory or the cpu controller, which limit each VM",
             "enable both in the kernel, or delegate them to this container");
}

std::string_view kvm(const std::optional<std::string>& accelerator) {
  if (accelerator == "tcg") {
    throw lack("SPACE_ACCEL=tcg emulates VMs, which is slow and no security boundary", "unset SPACE_ACCEL to use KVM");
  }
  if (fs::exists("/dev/kvm")) return "/dev/kvm exists; whether it works shows when the agent boots a VM on it";
  throw lack("/dev/kvm is missing; without it VMs are emulated, which is slow and no security boundary",
             "turn on virtualization in the firmware, or nested virtualization if this is a VM");
}

class Checklist {
 public:
  template <typename Look>
  void add(std::string name, Finding otherwise, const Look& look) {
    try {
      checks.push_back({.name = name, .detail = std::string(look())});
    } catch (const Error& error) {
      checks.push_back(
          {.name = std::move(name), .status = otherwise, .detail = error.cause(), .remedy = error.remedy()});
    }
  }
  bool last_is_missing() const { return checks.back().status == Finding::kMissing; }

  std::vector<MachineCheck> checks;
};

void check_storage(Checklist& list) {
  const struct statfs disk = home_file_system();
  const Bytes free(disk.f_bavail * disk.f_bsize);
  list.add("disk space", free < kLeastSpace ? Finding::kMissing : Finding::kWarning,
           [free] { return ample_space(free); });
  list.add("btrfs", Finding::kMissing, btrfs);
  if (std::cmp_not_equal(disk.f_type, BTRFS_SUPER_MAGIC) || store_size_setting()) {
    list.add("mkfs.btrfs", Finding::kMissing, [] { return program("mkfs.btrfs", "btrfs-progs", "makes the store"); });
    list.add("loop", Finding::kMissing, [] { return device("/dev/loop-control", "loop", "mounts the store"); });
  }
  list.add("mke2fs", Finding::kMissing, [] { return program("mke2fs", "e2fsprogs", "makes templates' disks"); });
  list.add("mmdebstrap", Finding::kWarning,
           [] { return program("mmdebstrap", "mmdebstrap", "builds templates from Debian packages"); });
}

void check_vms(Checklist& list, const std::optional<std::string>& accelerator) {
  list.add("qemu", Finding::kMissing, [] { return program("qemu-system-x86_64", "qemu-system-x86", "runs the VMs"); });
  list.add("kvm", accelerator == "kvm" ? Finding::kMissing : Finding::kWarning, [&] { return kvm(accelerator); });
  list.add("tun", Finding::kMissing, [] { return device("/dev/net/tun", "tun", "gives each VM its network card"); });
  list.add("cgroups", Finding::kMissing, cgroups);
  for (const char* name : {"vmlinux", "initramfs.cpio", "busybox", "space-daemon"}) {
    list.add(name, Finding::kMissing, [name] { return shipped_file(name); });
  }
}

}  // namespace

std::vector<MachineCheck> check_machine() {
  Checklist list;
  // The other checks depend on these two.
  list.add("settings", Finding::kMissing, settings);
  if (list.last_is_missing()) return list.checks;
  list.add("home", Finding::kMissing, [] { return Home::find().path(); });
  if (list.last_is_missing()) return list.checks;

  list.add("postgresql", Finding::kMissing, postgresql);
  list.add("sudo", Finding::kMissing, root);
  if (const auto accelerator = accelerator_setting(); accelerator != "none") {
    check_storage(list);
    check_vms(list, accelerator);
  }
  return list.checks;
}

}  // namespace space::cli
