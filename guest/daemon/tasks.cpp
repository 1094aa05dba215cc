#include "guest/daemon/tasks.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "guest/daemon/boot.hpp"
#include "guest/daemon/console.hpp"
#include "guest/daemon/freezer.hpp"
#include "guest/daemon/identity.hpp"
#include "guest/daemon/trust.hpp"
#include "guest/protocol/files.hpp"
#include "guest/protocol/messages.hpp"
#include "guest/protocol/tree.hpp"
#include "guest/protocol/trust.hpp"
#include "support/base/error.hpp"
#include "support/base/fd.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

using Arguments = std::vector<std::string>;

// EXT4_IOC_RESIZE_FS, which Debian 12's headers lack.
constexpr unsigned long kResizeExt4 = _IOW('f', 16, uint64_t);

void sync_disk(const Arguments& /*none*/) { check_errno(syncfs(Fd::open("/", O_RDONLY).get()), "flush the disk"); }

void halt(const Arguments& /*none*/) {
  kill(-1, SIGKILL);
  try_to(save_hosts);
  // The disk is busy until the last writer has died.
  const Deadline deadline(5s);
  while (mount(nullptr, "/", nullptr, MS_REMOUNT | MS_RDONLY, nullptr) != 0) {
    if (deadline.pause(10ms)) continue;
    // The kernel itself holds a file open, as for a loop device. Freezing leaves the disk clean too.
    return freeze_disk();
  }
}

void grow_disk(const Arguments& /*none*/) {
  const Fd root = Fd::open("/", O_RDONLY);
  struct statfs status{};
  check_errno(fstatfs(root.get(), &status), "measure the file system");
  const off_t size = check_errno(lseek(Fd::open(kDiskDevice, O_RDONLY).get(), 0, SEEK_END), "measure the disk");
  const uint64_t blocks = size / status.f_bsize;
  check_errno(ioctl(root.get(), kResizeExt4, &blocks), "grow the file system");
}

void write_input_to_file(const Arguments& arguments) {
  const fs::path path = arguments.at(0);
  make_folders(path.parent_path(), 0755);
  const Fd file = Fd::open(path, O_WRONLY | O_CREAT | O_TRUNC);
  std::vector<char> buffer(kChunkSize);
  while (const size_t count = read_some(STDIN_FILENO, buffer)) write_all(file.get(), {buffer.data(), count});
  check_errno(fchmod(file.get(), std::stoul(arguments.at(1))), "set the file's mode");
}

void pack(const Arguments& arguments) {
  pack_tree(arguments.at(0), [](std::string_view bytes) { write_all(STDOUT_FILENO, bytes); }, report);
}

void unpack(const Arguments& arguments) {
  unpack_tree([](std::span<char> buffer) { return read_some(STDIN_FILENO, buffer); }, arguments.at(0), arguments.at(1));
}

struct Task {
  std::string_view name;
  void (*run)(const Arguments&);
};

constexpr std::array kTasks{
    Task{task::kTrust, trust_root},
    Task{task::kDistrust, distrust_root},
    Task{task::kSync, sync_disk},
    Task{task::kHalt, halt},
    Task{task::kGrowDisk, grow_disk},
    Task{task::kPack, pack},
    Task{task::kUnpack, unpack},
    Task{task::kWriteFile, write_input_to_file},
    Task{task::kFreeze, freeze_for_a_time},
    Task{task::kThaw, thaw_disk},
};

}  // namespace

std::vector<std::string> task_names() {
  std::vector<std::string> names{std::string(task::kFile)};
  for (const Task& task : kTasks) names.emplace_back(task.name);
  return names;
}

void run_task(const std::string& name, const std::vector<std::string>& arguments) {
  for (const Task& task : kTasks) {
    if (task.name == name) return task.run(arguments);
  }
  throw Error("unsupported", "the sandbox's daemon is too old for " + name);
}

}  // namespace space::guest
