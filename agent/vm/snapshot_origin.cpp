#include "agent/vm/snapshot_origin.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "agent/vm/processor.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr std::string_view kOriginFile = "origin.json";

}  // namespace

wire::SnapshotOrigin on_this_host(wire::SnapshotOrigin origin) {
  static const std::string processor = processor_description();
  utsname system{};
  uname(&system);
  origin.host_kernel = system.release;
  origin.processor = processor;
  return origin;
}

void write_origin(const fs::path& folder, const wire::SnapshotOrigin& origin) {
  write_file(folder / kOriginFile, to_json(origin).dump_indented() + "\n");
}

std::optional<wire::SnapshotOrigin> read_origin(const fs::path& folder) {
  const auto text = read_file_if_present(folder / kOriginFile);
  if (!text) return std::nullopt;
  const Json record = Json::parse(*text);
  if (record["format"].as_integer() > wire::SnapshotOrigin().format) {
    throw Error("newer_format", "a newer space took the snapshot " + folder.string(), "upgrade space");
  }
  return from_json<wire::SnapshotOrigin>(record);
}

std::optional<std::string> obstacle_to_restore(const wire::SnapshotOrigin& then, bool then_on_kvm,
                                               const wire::SnapshotOrigin& now, bool now_on_kvm) {
  const auto vmm_of = [](const wire::SnapshotOrigin& origin, bool on_kvm) {
    return printable(fmt::format("{} {} {}", origin.vmm, origin.version, on_kvm ? "on KVM" : "with emulation"));
  };
  if (vmm_of(then, then_on_kvm) != vmm_of(now, now_on_kvm)) {
    return fmt::format("{} took it, and this node runs {}", vmm_of(then, then_on_kvm), vmm_of(now, now_on_kvm));
  }
  if (then.processor == now.processor) return std::nullopt;
  return "it was taken on a processor of another model, or with other features";
}

}  // namespace space::agent
