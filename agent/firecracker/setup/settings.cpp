#include "agent/firecracker/setup/settings.hpp"

#include <fmt/core.h>

#include <string>

#include "support/base/codec.hpp"
#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// Below these a guest cannot boot in time.
constexpr Bytes kLeastRate = Bytes::mib(1);
constexpr int64_t kLeastOperations = 100;
constexpr Bytes kMostRate = Bytes::gib(1024);
constexpr int64_t kMostOperations = 100'000'000;

[[noreturn]] void refuse(const char* name, std::string_view value, std::string remedy) {
  throw Error("bad_setting", fmt::format("{} is `{}`", name, printable(value)), std::move(remedy));
}

std::optional<Vmm> vmm_setting() {
  const auto name = setting("SPACE_DRIVER");
  if (!name) return std::nullopt;
  for (const Vmm vmm : {Vmm::kQemu, Vmm::kFirecracker}) {
    if (*name == name_of(vmm)) return vmm;
  }
  refuse("SPACE_DRIVER", *name, "set it to firecracker or qemu, or unset it to use Firecracker where it works");
}

Bytes rate_setting(const char* name, Bytes fallback) {
  const auto text = setting(name);
  if (!text) return fallback;
  if (text == "none") return {};
  try {
    const Bytes rate = Bytes::parse(text->ends_with("/s") ? text->substr(0, text->size() - 2) : *text);
    if (rate >= kLeastRate && rate <= kMostRate) return rate;
  } catch (const Error&) {
    // Ignored: it is refused below, with the whole form.
  }
  refuse(name, *text, "write a rate from 1MiB/s to 1TiB/s, or none");
}

uint64_t operations_setting(const char* name, uint64_t fallback) {
  const auto text = setting(name);
  if (!text) return fallback;
  if (text == "none") return 0;
  const int64_t rate = parse_integer(*text).value_or(0);
  if (rate >= kLeastOperations && rate <= kMostOperations) return rate;
  refuse(name, *text, fmt::format("write a number from {} to {}, or none", kLeastOperations, kMostOperations));
}

}  // namespace

DriverSettings driver_settings() {
  const RateLimits usual;
  const auto [disk, operations, network] = kRateSettings;
  DriverSettings settings{.vmm = vmm_setting(),
                          .rates = {.disk = rate_setting(disk, usual.disk),
                                    .disk_operations = operations_setting(operations, usual.disk_operations),
                                    .network = rate_setting(network, usual.network)}};
  if (const auto program = setting("SPACE_FIRECRACKER")) settings.firecracker = std::filesystem::absolute(*program);
  return settings;
}

}  // namespace space::agent
