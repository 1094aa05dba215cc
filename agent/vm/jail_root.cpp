#include "agent/vm/jail_root.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kDoing = "make the VMM's jail";
// Covered in the new namespace alone. Every host has it, and no file of a VMM lies below it.
constexpr const char* kDraft = "/proc";
constexpr unsigned long kReadOnly = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID;

std::string versions_of(const std::vector<fs::path>& files) {
  std::string versions;
  for (const fs::path& file : files) {
    struct stat status{};
    stat(file.c_str(), &status);
    versions += fmt::format("{} {} ", status.st_ino, status.st_size);
  }
  return versions;
}

void add_file(const fs::path& file) {
  const std::string doing = fmt::format("put {} in the VMM's jail", file.string());
  const fs::path inside = kDraft / file.lexically_normal().relative_path();
  struct stat status{};
  check_errno(stat(file.c_str(), &status), doing);
  make_folders(inside.parent_path(), 0755);
  if (S_ISCHR(status.st_mode)) {
    check_errno(mknod(inside.c_str(), S_IFCHR | 0666, status.st_rdev), doing);
    return;
  }
  write_file(inside, "");
  check_errno(mount(file.c_str(), inside.c_str(), nullptr, MS_BIND, nullptr), doing);
  check_errno(mount(nullptr, inside.c_str(), nullptr, kReadOnly | MS_NODEV, nullptr), doing);
}

// Changes the calling thread's root and umask for good.
Fd make_namespace(const std::vector<fs::path>& files) {
  check_errno(unshare(CLONE_NEWNS), kDoing);
  Fd made = Fd::open("/proc/thread-self/ns/mnt", O_RDONLY);
  umask(0);
  check_errno(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), kDoing);
  check_errno(mount("jail", kDraft, "tmpfs", MS_NOSUID, "mode=755"), kDoing);
  for (const fs::path& file : files) add_file(file);
  check_errno(chdir(kDraft), kDoing);
  check_errno(mkdir("proc", 0555), kDoing);
  // The old root ends up on top of the new one, and is then taken off.
  check_errno(syscall(SYS_pivot_root, ".", "."), kDoing);
  check_errno(umount2(".", MNT_DETACH), kDoing);
  check_errno(mount(nullptr, "/", nullptr, kReadOnly, nullptr), kDoing);
  return made;
}

}  // namespace

JailRoot::JailRoot(std::vector<fs::path> files)
    : files_(std::move(files)),
      versions_(versions_of(files_)),
      namespace_(std::async(std::launch::async, make_namespace, std::cref(files_)).get()) {}

bool JailRoot::is_current() const { return versions_of(files_) == versions_; }

}  // namespace space::agent
