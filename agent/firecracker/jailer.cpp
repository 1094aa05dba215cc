#include "agent/firecracker/jailer.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "agent/firecracker/calls.hpp"
#include "agent/vm/confinement.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent::firecracker {
namespace {

constexpr size_t kMaxJailerId = 64;
// Where the command line has the user and the group.
constexpr std::array<size_t, 2> kUserArguments{2, 4};

std::string jailer_id(std::string id) {
  std::ranges::replace(id, '.', '-');
  return id.substr(0, kMaxJailerId);
}

// All is worked out before the fork, since the child may only make system calls.
class JailMounts {
 public:
  JailMounts(const Program& program, const JailSpec& spec)
      : options_(fmt::format("mode=700,nr_inodes=64,size={}", fs::file_size(program.firecracker) + spec.room.count())),
        mount_point_(spec.mount_point) {
    // The jailer derives its root in the same way.
    const fs::path parent = spec.mount_point / program.firecracker.filename();
    const fs::path root = parent / jailer_id(spec.id) / "root";
    folders_ = {parent, root.parent_path(), root};
    for (const SharedFile& file : spec.files) binds_.push_back({file, root / file.name});
  }

  bool make() const {
    return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("jail", mount_point_.c_str(), "tmpfs", MS_NOSUID, options_.c_str()) == 0 &&
           std::ranges::all_of(folders_, [](const fs::path& folder) { return mkdir(folder.c_str(), 0700) == 0; }) &&
           std::ranges::all_of(binds_, &Bind::make);
  }

 private:
  struct Bind {
    SharedFile file;
    fs::path target;

    bool make() const {
      const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME | (file.writable ? 0 : MS_RDONLY);
      return mknod(target.c_str(), S_IFREG, 0) == 0 &&
             mount(file.path.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
             mount(nullptr, target.c_str(), nullptr, MS_REMOUNT | MS_BIND | flags, nullptr) == 0;
    }
  };

  std::string options_;
  fs::path mount_point_;
  std::vector<fs::path> folders_;
  std::vector<Bind> binds_;
};

// In the child. The user follows from the pid, so it is written over a placeholder with as many digits.
bool name_user(std::vector<std::string>& argv) {
  const pid_t pid = pid_on_host();
  for (const size_t index : kUserArguments) {
    std::to_chars(argv[index].data(), argv[index].data() + argv[index].size(), vmm_user(pid));
  }
  return pid > 0;
}

bool give_up_privileges_to_come() {
  const rlimit no_core{0, 0};
  return setrlimit(RLIMIT_CORE, &no_core) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

}  // namespace

// The jailer's own --cgroup, --netns and --new-pid-ns are not used. The process is in its cgroup before the exec, where
// a later agent finds it whenever this one dies, and it keeps its pid.
Process spawn_jailer(const Program& program, const JailSpec& spec) {
  const JailMounts mounts(program, spec);
  const std::string user = std::to_string(vmm_user(0));
  // The limit also holds for the jailer's copy of the program.
  const uint64_t largest_file = std::max<uint64_t>(spec.largest_file.count(), fs::file_size(program.firecracker));
  Spawn spawn{.argv = {program.jailer, "--uid", user, "--gid", user, "--id", jailer_id(spec.id), "--exec-file",
                       program.firecracker, "--chroot-base-dir", spec.mount_point, "--resource-limit",
                       fmt::format("fsize={}", largest_file), "--", "--api-sock", kApiSocket, "--level", "Warning"},
              .inherit_env = false,
              .cwd = "/",
              .out = spec.output,
              .err = spec.output,
              .own_session = true};
  spawn.before_exec = [&] {
    return spec.cgroup->enter() && name_user(spawn.argv) && setns(spec.netns, CLONE_NEWNET) == 0 &&
           unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS) == 0 && mounts.make() && give_up_privileges_to_come();
  };
  return spawn_alone(spawn);
}

}  // namespace space::agent::firecracker
