#include "tests/e2e/drivers/test_node.hpp"

#include "agent/api/drivers.hpp"
#include "agent/network/networks.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

agent::DriverChoice chosen_driver() {
  const std::string name = setting("SPACE_TEST_DRIVER").value_or("qemu-tcg");
  if (name == "qemu-tcg") return {.vmm = agent::Vmm::kQemu, .accelerator = agent::Accelerator::kTcg};
  if (name == "qemu-kvm") return {.vmm = agent::Vmm::kQemu, .accelerator = agent::Accelerator::kKvm};
  if (name == "firecracker") return {.vmm = agent::Vmm::kFirecracker, .accelerator = agent::Accelerator::kKvm};
  throw Error("bad_setting", "SPACE_TEST_DRIVER is " + name, "set it to qemu-tcg, qemu-kvm or firecracker");
}

}  // namespace

TestNode::TestNode() : cgroups_("space-" + to_hex(random_bytes(4))) {
  restart();
  const fs::path root = folder() / "root";
  make_folders(root / "bin", 0755);
  fs::copy_file(shipped_file("busybox"), root / "bin/busybox");
  run_checked({.argv = {root / "bin/busybox", "--install", root / "bin"}}, kLimit);
  run_checked({.argv = {"mke2fs", "-q", "-t", "ext4", "-b", "4096", "-d", root, first_disk(), "16M"}}, kLimit);
}

void TestNode::restart() { driver_ = agent::make_driver(chosen_driver(), agent::driver_settings(), cgroups_); }

TestVm::TestVm(TestNode& node, std::string id, const fs::path& disk, agent::VmSpec spec)
    : node_(&node), id_(std::move(id)) {
  make_folders(folder());
  run_checked({.argv = {"cp", "--reflink=auto", "--no-preserve=mode", disk, this->disk()}}, kLimit);
  fs::permissions(this->disk(), fs::perms::owner_read | fs::perms::owner_write);
  const agent::Link link = agent::Link::create();
  spec.id = id_;
  spec.folder = folder();
  spec.disk = this->disk();
  spec.memory = kGuestMemory;
  spec.netns = link.netns.get();
  spec.tap = link.tap.get();
  Undo clear([this] { node_->driver().clear(id_); });
  vm_ = node.driver().start(spec, kLimit);
  const Undo show_last_words([&] {
    if (std::uncaught_exceptions() > 0) WARN(printable(vm_->take_console(10s)) << vm_->complaints());
  });
  guest_.take_identity({.hostname = id_, .machine_id = to_hex(random_bytes(16))}, kLimit);
  clear.commit();
}

TestVm::~TestVm() {
  if (vm_) vm_->kill();
  node_->driver().clear(id_);
}

void TestVm::adopt_again() {
  const ProcessIdentity process = vm_->process();
  guest_.disconnect();
  vm_.reset();
  node_->restart();
  vm_ = node_->driver().adopt(folder(), process);
  REQUIRE(vm_ != nullptr);
}

std::string TestVm::shell(const std::string& script) {
  std::string output;
  const int code = guest_.run({"sh", "-c", script}, {}, [&](std::string_view bytes) { output += bytes; }, kLimit);
  CAPTURE(script, output);
  REQUIRE(code == 0);
  return std::string(trim(output));
}

}  // namespace space::test
