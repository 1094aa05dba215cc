#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "agent/api/drivers.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::DriverChoice;
using agent::Vmm;

std::string summary(const DriverChoice& choice) {
  return fmt::format("{} on {}: {}", name_of(choice.vmm), name_of(choice.accelerator), choice.reason);
}

std::string choose(const std::optional<std::string>& accelerator, std::optional<Vmm> vmm, const std::set<Vmm>& broken) {
  return summary(agent::choose_afresh(accelerator, vmm, [&](const DriverChoice& candidate) {
    REQUIRE(accelerator != "tcg");
    return broken.contains(candidate.vmm) ? std::optional(fmt::format("{} hangs", name_of(candidate.vmm)))
                                          : std::nullopt;
  }));
}

// A data folder in which this process stands for a running VM.
class BusyNode {
 public:
  explicit BusyNode(std::string_view choice) {
    make_folders(data_.path() / "machines/sandbox-1");
    write_file(data_.path() / "machines/sandbox-1/vm.json",
               Json::object({{"process", to_json(*identify_process(getpid()))}}).dump());
    write_file(data_.path() / "accelerator.json", choice);
  }

  DriverChoice choose(const std::optional<std::string>& accelerator, std::optional<Vmm> vmm) const {
    return agent::choose_driver(accelerator, {.vmm = vmm}, cgroups_, data_.path());
  }

 private:
  TemporaryFolder data_;
  agent::Cgroups cgroups_{"space-" + to_hex(random_bytes(4))};
};

TEST_CASE("Firecracker is chosen where it works, then QEMU on KVM, then emulation") {
  CHECK(choose({}, {}, {}) == "firecracker on kvm: a guest booted on it");
  CHECK(choose({}, {}, {Vmm::kFirecracker}) == "qemu on kvm: a guest booted on KVM, and firecracker hangs");
  CHECK(choose({}, {}, {Vmm::kFirecracker, Vmm::kQemu}) == "qemu on tcg: KVM does not work: qemu hangs");
}

TEST_CASE("what the settings ask for is given or refused, and never replaced") {
  CHECK(choose("tcg", {}, {}) == "qemu on tcg: SPACE_ACCEL is tcg");
  CHECK(choose("kvm", {}, {}) == "firecracker on kvm: a guest booted on it");
  CHECK(choose({}, Vmm::kQemu, {}) == "qemu on kvm: a guest booted on KVM, and SPACE_DRIVER is qemu");
  CHECK(error_of([] { choose({}, Vmm::kFirecracker, {Vmm::kFirecracker}); }).code() == "no_firecracker");
  CHECK(error_of([] { choose("kvm", {}, {Vmm::kFirecracker, Vmm::kQemu}); }).code() == "no_kvm");
  CHECK(error_of([] { choose("tcg", Vmm::kFirecracker, {}); }).code() == "bad_setting");
}

// Each call names tcg, so that no fault here could open /dev/kvm.
TEST_CASE("the driver of running VMs stays, also that of the release which knew only QEMU") {
  const BusyNode released(R"({"accelerator":"tcg","reason":"SPACE_ACCEL is tcg"})");
  CHECK(summary(released.choose("tcg", {})) ==
        "qemu on tcg: it stays while VMs run on it, and was chosen since SPACE_ACCEL is tcg");
  CHECK(error_of([&] { released.choose("tcg", Vmm::kFirecracker); }).cause() ==
        "SPACE_DRIVER is firecracker, and this node's VMs run on qemu");

  const BusyNode newer(R"({"format":2,"vmm":"another"})");
  CHECK(error_of([&] { newer.choose("tcg", {}); }).code() == "newer_format");
}

TEST_CASE("a snapshot's record is read back, may be missing, and is refused if it is newer") {
  const TemporaryFolder saved;
  CHECK_FALSE(agent::read_origin(saved.path()));

  const auto origin = agent::on_this_host({.vmm = "firecracker", .version = "1.16.1"});
  agent::write_origin(saved.path(), origin);
  CHECK(agent::read_origin(saved.path()) == origin);
  CHECK_THAT(origin.processor, contains("model name"));

  write_file(saved.path() / "origin.json", R"({"format": 2, "vmm": {}})");
  CHECK(error_of([&] { agent::read_origin(saved.path()); }).code() == "newer_format");
}

}  // namespace
}  // namespace space::test
