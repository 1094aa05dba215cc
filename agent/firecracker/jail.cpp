#include "agent/firecracker/jail.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "agent/vm/boot_files.hpp"
#include "support/base/error.hpp"
#include "support/base/unix_socket.hpp"

namespace space::agent::firecracker {
namespace {

constexpr size_t kCopyStep = 1 << 30;

}  // namespace

Jail::Jail(const std::filesystem::path& root, uid_t user) : root_(Fd::open(root, O_PATH | O_DIRECTORY)), user_(user) {}

Fd Jail::connect(const char* name) const { return connect_unix(path_of(find(name, S_IFSOCK)), SOCK_STREAM); }

Fd Jail::read(const char* name) const { return Fd::open(path_of(find(name, S_IFREG)), O_RDONLY); }

void Jail::add(const char* name, const Fd& source) const {
  const std::string doing = fmt::format("put {} in the VMM's jail", name);
  const Fd copy(check_errno(openat(root_.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400), doing));
  check_errno(fchown(copy.get(), user_, user_), doing);
  for (off_t offset = 0; check_errno(sendfile(copy.get(), source.get(), &offset, kCopyStep), doing) > 0;) {
  }
}

void Jail::lend(const char* name, const Fd& file, const Fd& mount_namespace) const {
  const std::string doing = fmt::format("mount {} in the VMM's jail", name);
  check_errno(fchown(file.get(), user_, user_), doing);
  const Fd place(check_errno(openat(root_.get(), name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0), doing));
  const Fd mount(static_cast<int>(
      check_errno(syscall(SYS_open_tree, file.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH), doing)));
  // On a thread that ends here, since it cannot come back from the namespace.
  const auto attach = [&] {
    check_errno(unshare(CLONE_FS), doing);
    check_errno(setns(mount_namespace.get(), CLONE_NEWNS), doing);
    check_errno(
        syscall(SYS_move_mount, mount.get(), "", place.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
        doing);
  };
  std::async(std::launch::async, attach).get();
}

void Jail::remove(const char* name) const { unlinkat(root_.get(), name, 0); }

Fd Jail::find(const char* name, mode_t type) const {
  const std::string doing = fmt::format("find {} in the VMM's jail", name);
  Fd found(check_errno(openat(root_.get(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC), doing));
  struct stat status{};
  check_errno(fstat(found.get(), &status), doing);
  if ((status.st_mode & S_IFMT) != type || status.st_uid != user_) throw_errno(doing, ENOENT);
  return found;
}

}  // namespace space::agent::firecracker
