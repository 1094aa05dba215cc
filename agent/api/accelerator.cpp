#include "agent/api/accelerator.hpp"

#include <fmt/core.h>

#include "agent/network/networks.hpp"
#include "agent/node/failure.hpp"
#include "agent/sandbox/machine.hpp"
#include "agent/vm/qemu.hpp"
#include "guest/protocol/messages.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

constexpr const char* kProbe = "probe";

}  // namespace

std::optional<std::string> try_boot(Driver& driver, const fs::path& data, Duration limit) {
  const auto failure = failure_of([&] {
    const Deadline deadline(limit);
    const fs::path folder = data / kProbe;
    const auto clear = [&] {
      driver.clear(kProbe);
      fs::remove_all(folder);
    };
    clear();
    const Undo clear_after(clear);
    make_folders(folder);
    write_file(folder / "disk", std::string(1 << 20, '\0'));
    const Link link = Link::create();
    const auto vm = driver.start({.id = kProbe,
                                  .folder = folder,
                                  .disk = folder / "disk",
                                  .memory = Bytes::mib(256),
                                  .netns = link.netns.get(),
                                  .tap = link.tap.get()},
                                 deadline);
    const Undo end_vm([&] { vm->kill(); });
    // The daemon complains that the disk holds no file system, on a line of its own.
    const std::string complaint = fmt::format("\n{}", guest::kComplaintPrefix);
    for (std::string console = "\n"; console.find(complaint) == std::string::npos;) {
      if (!deadline.pause(20ms)) throw Error("timeout", "no guest booted within " + format_duration(limit));
      const bool alive = vm->alive();
      console += vm->take_console(deadline);
      if (!alive && console.find(complaint) == std::string::npos) throw Error("boot_failed", vm->complaints());
    }
  });
  return failure ? std::optional(failure->cause) : std::nullopt;
}

std::optional<std::string> try_boot(Accelerator accelerator, const Cgroups& cgroups, const fs::path& data,
                                    Duration limit) {
  return try_boot(*make_qemu_driver(accelerator, cgroups), data, limit);
}

namespace {

AcceleratorChoice choose_afresh(const std::optional<std::string>& asked, const Cgroups& cgroups, const fs::path& data) {
  if (asked == "tcg") return {Accelerator::kTcg, "SPACE_ACCEL is tcg"};
  if (asked && asked != "kvm") {
    throw Error("bad_setting", fmt::format("SPACE_ACCEL is \"{}\"", *asked), "set it to kvm, tcg or none, or unset it");
  }
  const auto obstacle =
      fs::exists("/dev/kvm") ? try_boot(Accelerator::kKvm, cgroups, data, 15s) : "this machine has no /dev/kvm";
  if (!obstacle) return {Accelerator::kKvm, "a guest booted on KVM"};
  const std::string reason = "KVM does not work: " + *obstacle;
  if (asked) throw Error("no_kvm", reason, "unset SPACE_ACCEL to emulate VMs, which is no security boundary");
  return {Accelerator::kTcg, reason};
}

}  // namespace

AcceleratorChoice choose_accelerator(const std::optional<std::string>& asked, const Cgroups& cgroups,
                                     const fs::path& data) {
  const fs::path note = data / "accelerator.json";
  if (!fs::exists(note) || !has_running_vm(data)) {
    AcceleratorChoice choice = choose_afresh(asked, cgroups, data);
    const std::string text = to_json(choice).dump() + "\n";
    if (read_file_if_present(note) != text) replace_file(note, text);
    return choice;
  }
  auto earlier = from_json<AcceleratorChoice>(Json::parse(read_file(note)));
  if (!asked || *asked == name_of(earlier.accelerator)) return earlier;
  throw Error("bad_setting",
              fmt::format("SPACE_ACCEL is {}, and this node's VMs run on {}", *asked, name_of(earlier.accelerator)),
              "unset it, and run `space local down` before you set it again");
}

}  // namespace space::agent
