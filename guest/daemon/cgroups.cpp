#include "guest/daemon/cgroups.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::guest {
namespace {

constexpr uint64_t kReservedMemory = 24 << 20;

uint64_t machine_pids() {
  return std::min(std::stoull(read_file("/proc/sys/kernel/threads-max")),
                  std::stoull(read_file("/proc/sys/kernel/pid_max")));
}

}  // namespace

uint64_t workload_memory() {
  struct sysinfo machine{};
  check_errno(sysinfo(&machine), "measure the memory");
  const uint64_t free = machine.freeram * machine.mem_unit;
  // The kernel's own needs grow with the machine.
  return free - std::min(kReservedMemory + (free / 64), free / 4);
}

Cgroup::Cgroup(const Fd& parent, std::string name) : parent_(parent.get()), name_(std::move(name)) {
  check_errno(mkdirat(parent_, name_.c_str(), 0755), "make a cgroup");
}

Fd Cgroup::open() const {
  return Fd(check_errno(openat(parent_, name_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open a cgroup"));
}

void Cgroup::set(const std::string& file, std::string_view value) const {
  const std::string path = name_ + "/" + file;
  const std::string doing = "write the cgroup's " + file;
  const Fd opened(check_errno(openat(parent_, path.c_str(), O_WRONLY | O_CLOEXEC), doing));
  check_errno(write(opened.get(), value.data(), value.size()), doing);
}

void Cgroup::kill() const {
  try {
    set("cgroup.kill", "1");
  } catch (const Error&) {
    // Ignored: the cgroup is gone, so nothing is left in it.
  }
}

bool Cgroup::remove() const { return unlinkat(parent_, name_.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT; }

Cgroups::Cgroups() {
  const Fd root = Fd::open("/sys/fs/cgroup", O_RDONLY | O_DIRECTORY);
  write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpu +memory +pids");
  tasks_ = Cgroup(root, "tasks").open();

  const Cgroup workload(root, "workload");
  const uint64_t pids = machine_pids();
  workload.set("memory.max", std::to_string(workload_memory()));
  workload.set("pids.max", std::to_string(pids * 3 / 4));
  // Each command gets an equal share of the processor, and one that forks without end leaves pids for the next.
  workload.set("cgroup.subtree_control", "+cpu +pids");
  pids_per_command_ = std::to_string(pids / 2);
  workload_ = workload.open();
}

Cgroup Cgroups::for_command() {
  Cgroup cgroup(workload_, std::to_string(++count_));
  cgroup.set("pids.max", pids_per_command_);
  return cgroup;
}

Cgroup Cgroups::for_task() { return {tasks_, std::to_string(++count_)}; }

uint64_t Cgroups::workload_time() const {
  constexpr std::string_view kDoing = "read the commands' processor time";
  const Fd file(check_errno(openat(workload_.get(), "cpu.stat", O_RDONLY | O_CLOEXEC), kDoing));
  // It starts with "usage_usec N".
  const std::string counters = read_all(file.get(), 4096, "cpu.stat");
  return std::stoull(counters.substr(counters.find(' ')));
}

}  // namespace space::guest
