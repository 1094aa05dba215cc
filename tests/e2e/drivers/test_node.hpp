#pragma once

#include <memory>
#include <string>

#include "agent/vm/cgroup.hpp"
#include "agent/vm/driver.hpp"
#include "agent/vm/guest.hpp"
#include "support/base/files.hpp"

namespace space::test {

// Only there to end a hang.
constexpr Duration kLimit = 10min;
constexpr Bytes kGuestMemory = Bytes::mib(192);

// One driver with no agent around it. SPACE_TEST_DRIVER names it: qemu-tcg, which is the default, or in the emulated
// host qemu-kvm or firecracker.
class TestNode {
 public:
  TestNode();

  agent::Driver& driver() const { return *driver_; }
  // Makes the driver anew, as the next agent would.
  void restart();
  const fs::path& folder() const { return folder_.path(); }
  // A file system with BusyBox.
  fs::path first_disk() const { return folder() / "first-disk"; }

 private:
  TemporaryFolder folder_;
  agent::Cgroups cgroups_;
  std::unique_ptr<agent::Driver> driver_;
};

// A VM on a copy of `disk`, whose daemon has taken an identity. It ends with this object.
class TestVm {
 public:
  // Of `spec`, only `restore` and `will_be_saved` count.
  TestVm(TestNode& node, std::string id, const fs::path& disk, agent::VmSpec spec = {});
  TestVm(const TestVm&) = delete;
  TestVm& operator=(const TestVm&) = delete;
  ~TestVm();

  const std::string& id() const { return id_; }
  fs::path folder() const { return node_->folder() / id_; }
  fs::path disk() const { return node_->folder() / (id_ + ".disk"); }
  agent::Vm& vm() const { return *vm_; }
  pid_t pid() const { return vm_->process().pid; }
  agent::Guest& guest() { return guest_; }

  // Lets go of the VM, restarts the node, and takes the VM over.
  void adopt_again();
  // The trimmed output of a script, which must succeed.
  std::string shell(const std::string& script);

 private:
  TestNode* node_;
  std::string id_;
  std::unique_ptr<agent::Vm> vm_;
  agent::Guest guest_{[this] { return vm_->dial(); }};
};

}  // namespace space::test
