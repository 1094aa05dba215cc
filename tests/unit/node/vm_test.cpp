#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "agent/vm/cgroup.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/qemu_arguments.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::Accelerator;
using agent::QemuStart;

std::string command_line(Accelerator accelerator, QemuStart start) {
  return join(agent::qemu_arguments({.accelerator = accelerator, .start = start, .memory = Bytes::mib(256)}), " ");
}

TEST_CASE("a clone maps its template's memory privately") {
  CHECK_THAT(command_line(Accelerator::kTcg, QemuStart::kBootToSave), contains("share=on"));
  CHECK_THAT(command_line(Accelerator::kTcg, QemuStart::kRestore), contains("share=off") && contains("-incoming"));
  CHECK_THAT(command_line(Accelerator::kTcg, QemuStart::kBoot), !contains("mem-path"));
}

TEST_CASE("on KVM the guest gets the host's processor and times its own clock") {
  CHECK_THAT(command_line(Accelerator::kKvm, QemuStart::kBoot), contains("-accel kvm -cpu host") && !contains("tsc"));
}

TEST_CASE("a sealed copy has the same bytes, keeps no page of zeros, and cannot be written") {
  const TemporaryFolder folder;
  const std::string bytes = "head" + std::string(4 << 20, '\0') + "tail";
  write_file(folder.path() / "memory", bytes);
  const Fd copy = agent::sealed_copy(folder.path() / "memory");
  const fs::path path = fmt::format("/proc/self/fd/{}", copy.get());

  CHECK(lseek(copy.get(), 4096, SEEK_DATA) >= 2 << 20);
  CHECK((read_file(path) == bytes));
  CHECK(error_of([&] { write_all(Fd::open(path, O_RDWR).get(), "x"); }).code() == "system");
}

TEST_CASE("limits are spelt as cgroup v2 spells them") {
  const TemporaryFolder mount;
  make_folders(mount.path() / "space/vm");
  for (const char* name : {"cgroup.controllers", "cgroup.procs", "space/vm/cgroup.procs"}) {
    write_file(mount.path() / name, "");
  }
  agent::Cgroups("space", mount.path()).create("vm", agent::Limits{.cpus = 2, .memory = Bytes::mib(1)});
  CHECK(read_file(mount.path() / "cgroup.subtree_control") == "+cpu +memory");
  CHECK(read_file(mount.path() / "space/cgroup.subtree_control") == "+cpu +memory");
  CHECK(read_file(mount.path() / "space/vm/memory.max") == "1048576");
  CHECK(read_file(mount.path() / "space/vm/cpu.max") == "200000 100000");
}

}  // namespace
}  // namespace space::test
