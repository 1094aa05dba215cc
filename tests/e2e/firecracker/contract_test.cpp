#include "tests/e2e/firecracker/rig.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

void check_contract(const std::string& driver, const std::string& filter) {
  Rig rig;
  rig.boot_to_test("e2e_drivers", filter, {{"SPACE_TEST_DRIVER", driver}});
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("QEMU on KVM keeps the contract for clones") { check_contract("qemu-kvm", "[clones]"); }

TEST_CASE("slow: QEMU on KVM keeps the rest of the contract") { check_contract("qemu-kvm", "~[clones]~[checkpoints]"); }

TEST_CASE("slow: QEMU on KVM keeps the contract for checkpoints") { check_contract("qemu-kvm", "[checkpoints]"); }

TEST_CASE("slow: Firecracker keeps the contract for checkpoints") {
  if (have_firecracker()) check_contract("firecracker", "[checkpoints]");
}

TEST_CASE("slow: on Firecracker a sandbox is snapshotted and rolled back through the whole agent") {
  if (!have_firecracker()) return;
  Rig rig;
  rig.boot({"env", "SPACE_ACCEL=kvm", build_folder() / "tests/e2e_snapshots", "[rollback]"},
           {{"SPACE_TEST_DRIVER", "firecracker"}});
  CHECK_THAT(rig.finish(), contains("All tests passed"));
}

TEST_CASE("Firecracker keeps the contract for clones") {
  if (have_firecracker()) check_contract("firecracker", "[clones]");
}

TEST_CASE("slow: Firecracker keeps the rest of the contract") {
  if (have_firecracker()) check_contract("firecracker", "~[clones]~[checkpoints]");
}

}  // namespace
}  // namespace space::test
