#include "agent/api/drivers.hpp"

#include <fmt/core.h>

#include "agent/api/accelerator.hpp"
#include "agent/firecracker/firecracker.hpp"
#include "agent/firecracker/setup/program.hpp"
#include "agent/node/failure.hpp"
#include "agent/node/node.hpp"
#include "agent/sandbox/build.hpp"
#include "agent/sandbox/machine.hpp"
#include "agent/storage/store.hpp"
#include "agent/vm/qemu.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// Where KVM hangs, every start of an agent waits out the trial. So it is longer only where KVM is expected to work.
constexpr Duration kQemuTrial = 15s;
constexpr Duration kFirecrackerTrial = 60s;
constexpr Duration kAskedTrial = 120s;

// A goal that this node took while it ran QEMU, and that Firecracker could not reach.
std::optional<std::string> find_oversized_goal(const fs::path& data) {
  const fs::path file = data / "records.jsonl";
  if (!fs::exists(file)) return std::nullopt;
  const Records records(file);
  for (const std::string& id : records.ids_of(std::nullopt)) {
    const wire::Goal goal = records.find(id)->goal;
    const Json& sized = goal.kind == "template" ? goal.spec : goal.spec["machine"];
    if (from_json<wire::Sizes>(sized["sizes"]).cpus > kMaxFirecrackerCpus) {
      return fmt::format("{} has more than Firecracker's {} CPUs", printable(goal.address), kMaxFirecrackerCpus);
    }
  }
  return std::nullopt;
}

std::optional<std::string> lack_of_program(const DriverSettings& settings) {
  const auto failure = failure_of([&] { firecracker::find_firecracker(settings); });
  return failure ? std::optional(failure->cause) : std::nullopt;
}

DriverChoice keep(DriverChoice earlier, const std::optional<std::string>& accelerator, const DriverSettings& settings) {
  const auto require = [](std::string_view setting, std::string_view asked, std::string_view used) {
    if (asked == used) return;
    throw Error("bad_setting", fmt::format("{} is {}, and this node's VMs run on {}", setting, asked, used),
                "unset it, and run `space local down` before you set it again");
  };
  if (accelerator) require("SPACE_ACCEL", *accelerator, name_of(earlier.accelerator));
  if (settings.vmm) require("SPACE_DRIVER", name_of(*settings.vmm), name_of(earlier.vmm));
  earlier.reason = "it stays while VMs run on it, and was chosen since " + earlier.reason;
  return earlier;
}

}  // namespace

DriverChoice choose_afresh(const std::optional<std::string>& accelerator, std::optional<Vmm> vmm,
                           const std::function<std::optional<std::string>(const DriverChoice&)>& obstacle_to) {
  if (accelerator && accelerator != "kvm" && accelerator != "tcg") {
    throw Error("bad_setting", fmt::format("SPACE_ACCEL is \"{}\"", *accelerator),
                "set it to kvm, tcg or none, or unset it");
  }
  if (accelerator == "tcg") {
    if (vmm != Vmm::kFirecracker) return {.reason = "SPACE_ACCEL is tcg"};
    throw Error("bad_setting", "SPACE_DRIVER is firecracker, which needs KVM, and SPACE_ACCEL is tcg", "unset one");
  }
  DriverChoice choice{.vmm = Vmm::kFirecracker, .accelerator = Accelerator::kKvm, .reason = "a guest booted on it"};
  const auto not_firecracker = vmm == Vmm::kQemu ? "SPACE_DRIVER is qemu" : obstacle_to(choice);
  if (!not_firecracker) return choice;
  if (vmm == Vmm::kFirecracker) {
    throw Error("no_firecracker", "SPACE_DRIVER is firecracker, but " + *not_firecracker,
                "`space doctor` says what it needs; or unset SPACE_DRIVER");
  }

  choice = {.accelerator = Accelerator::kKvm, .reason = "a guest booted on KVM, and " + *not_firecracker};
  const auto not_kvm = obstacle_to(choice);
  if (!not_kvm) return choice;
  const std::string reason = "KVM does not work: " + *not_kvm;
  if (accelerator) throw Error("no_kvm", reason, "unset SPACE_ACCEL to emulate VMs, which is no security boundary");
  return {.reason = reason};
}

DriverChoice choose_driver(const std::optional<std::string>& accelerator, const DriverSettings& settings,
                           const Cgroups& cgroups, const fs::path& data) {
  const fs::path note = data / "accelerator.json";
  if (fs::exists(note) && has_running_vm(data)) {
    const Json earlier = Json::parse(read_file(note));
    if (earlier.find("format") != nullptr && earlier["format"].as_integer() > DriverChoice().format) {
      throw Error("newer_format", "a newer space started this node's VMs", "upgrade space");
    }
    return keep(from_json<DriverChoice>(earlier), accelerator, settings);
  }

  const auto obstacle_to = [&](const DriverChoice& candidate) -> std::optional<std::string> {
    if (!fs::exists("/dev/kvm")) return "this machine has no /dev/kvm";
    const auto driver = make_driver(candidate, settings, cgroups);
    if (candidate.vmm == Vmm::kQemu) return try_boot(*driver, data, accelerator ? kAskedTrial : kQemuTrial);
    if (auto lack = lack_of_program(settings)) return lack;
    if (auto oversized = settings.vmm ? std::nullopt : find_oversized_goal(data)) return oversized;
    const auto failure = try_boot(*driver, data, accelerator || settings.vmm ? kAskedTrial : kFirecrackerTrial);
    return failure ? std::optional("Firecracker failed its trial: " + *failure) : std::nullopt;
  };
  DriverChoice choice = choose_afresh(accelerator, settings.vmm, obstacle_to);
  const std::string text = to_json(choice).dump() + "\n";
  if (read_file_if_present(note) != text) replace_file(note, text);
  return choice;
}

std::unique_ptr<Driver> make_driver(const DriverChoice& choice, const DriverSettings& settings,
                                    const Cgroups& cgroups) {
  if (choice.vmm == Vmm::kFirecracker) return make_firecracker_driver(settings, cgroups);
  return make_qemu_driver(choice.accelerator, cgroups);
}

wire::DriverReport report_driver(Driver& driver, const Store& store, const Node& node) {
  wire::DriverReport report{.current = driver.origin()};
  for (const std::string& name : store.names()) {
    const auto owner = is_memory_snapshot(name) ? node.find(name.substr(0, name.find('.'))) : std::nullopt;
    if (!owner || !store.is_as_published(name)) continue;
    wire::SnapshotReport snapshot{.fleet = printable(owner->fleet), .address = printable(owner->goal.address)};
    failure_of([&] { snapshot.origin = read_origin(store.path_of(name)).value_or(snapshot.origin); });
    report.snapshots.push_back(std::move(snapshot));
  }
  return report;
}

}  // namespace space::agent
