#include "agent/firecracker/setup/host_advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr const char* kRelease = "/proc/sys/kernel/osrelease";
constexpr const char* kCommandLine = "/proc/cmdline";
constexpr const char* kSwaps = "/proc/swaps";
constexpr const char* kMounts = "/proc/self/mounts";
constexpr const char* kLoadedModules = "/proc/modules";
constexpr const char* kSmt = "/sys/devices/system/cpu/smt/active";
constexpr const char* kPageMerging = "/sys/kernel/mm/ksm/run";
constexpr const char* kNxHugePages = "/sys/module/kvm/parameters/nx_huge_pages";
constexpr const char* kUnifiedCgroups = "/sys/fs/cgroup/cgroup.controllers";
constexpr std::string_view kVulnerabilities = "/sys/devices/system/cpu/vulnerabilities/";
constexpr std::array kTestedKernels{"5.10", "6.1", "6.18"};

std::string_view text_of(const HostTexts& host, const std::string& path) {
  const auto found = host.find(path);
  return found == host.end() ? std::string_view() : trim(found->second);
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string module_list(const HostTexts& host, std::string_view name) {
  return fmt::format("/lib/modules/{}/{}", text_of(host, kRelease), name);
}

// "6.1" of "6.1.0-18-amd64".
std::string kernel_series(const HostTexts& host) {
  const std::string_view release = text_of(host, kRelease);
  return std::string(release.substr(0, release.find_first_not_of("0123456789", release.find('.') + 1)));
}

Advice smt(const HostTexts& host) {
  if (text_of(host, kSmt) != "1") return {"smt", "off"};
  return {"smt", "two guests may share a core, through which one can spy on the other", "boot the host with nosmt"};
}

Advice page_merging(const HostTexts& host) {
  if (text_of(host, kPageMerging) != "1") return {"ksm", "off"};
  return {"ksm", "the kernel merges equal pages, which can tell a guest what another holds",
          fmt::format("echo 0 | sudo tee {}", kPageMerging)};
}

Advice swap(const HostTexts& host) {
  const auto lines = split(text_of(host, kSwaps), '\n');
  const auto on_disk = [](std::string_view line) { return line.starts_with('/') && !line.starts_with("/dev/zram"); };
  if (std::ranges::none_of(lines, on_disk)) return {"swap", "none on a disk"};
  return {"swap", "guests' memory may be written to a disk, and stay there", "sudo swapoff -a, or encrypt the swap"};
}

Advice processor_flaws(const HostTexts& host) {
  std::vector<std::string> open;
  bool reported = false;
  for (const auto& [path, text] : host) {
    if (!path.starts_with(kVulnerabilities)) continue;
    reported = true;
    if (holds(text, "Vulnerable")) open.push_back(path.substr(kVulnerabilities.size()));
  }
  const std::string remedy = "update the microcode and the kernel, and boot without mitigations=off";
  if (!reported) return {"cpu flaws", "the kernel does not say which it mitigates", remedy};
  if (open.empty()) return {"cpu flaws", "all that the kernel knows are mitigated"};
  return {"cpu flaws", "not mitigated: " + join(open, ", "), remedy};
}

Advice host_kernel(const HostTexts& host) {
  const std::string series = kernel_series(host);
  if (std::ranges::find(kTestedKernels, series) != kTestedKernels.end()) return {"host kernel", series};
  return {"host kernel", fmt::format("Firecracker's makers do not test it on Linux {}", series),
          "for production, use Linux 6.1 or 6.18"};
}

Advice kernel_log(const HostTexts& host) {
  const auto words = split(text_of(host, kCommandLine), ' ');
  const bool serial =
      std::ranges::any_of(words, [](std::string_view word) { return word.starts_with("console=ttyS"); });
  if (!serial || std::ranges::count(words, "quiet") > 0) return {"kernel log", "not written to a serial console"};
  return {"kernel log", "it goes to a serial console, which slows each restore", "boot the host with quiet loglevel=1"};
}

Advice start_time(const HostTexts& host) {
  if (!host.contains(kUnifiedCgroups)) {
    return {"vm starts", "cgroups of version 1 slow each restore", "boot with systemd.unified_cgroup_hierarchy=1"};
  }
  const bool mended = text_of(host, kNxHugePages) == "never" || holds(text_of(host, kMounts), "favordynmods");
  if (kernel_series(host) != "6.1" || mended) return {"vm starts", "no known cause of delay"};
  return {"vm starts", "on Linux 6.1 each new VM waits for a lock of the cgroups",
          "sudo mount -o remount,favordynmods /sys/fs/cgroup"};
}

}  // namespace

HostTexts read_host_texts() {
  HostTexts host;
  const auto add = [&](const std::string& path) {
    try {
      host[path] = read_file(path);
    } catch (const Error&) {
      // Ignored: a file that is missing or hidden is left out.
    }
  };
  for (const char* path :
       {kRelease, kCommandLine, kSwaps, kMounts, kLoadedModules, kSmt, kPageMerging, kNxHugePages, kUnifiedCgroups}) {
    add(path);
  }
  std::error_code hidden;
  for (const auto& entry : fs::directory_iterator(kVulnerabilities, hidden)) add(entry.path());
  for (const char* name : {"modules.dep", "modules.builtin"}) add(module_list(host, name));
  return host;
}

std::vector<Advice> production_advice(const HostTexts& host) {
  return {smt(host),         page_merging(host), swap(host),      processor_flaws(host),
          host_kernel(host), kernel_log(host),   start_time(host)};
}

std::optional<bool> has_kernel_module(const HostTexts& host, std::string_view name) {
  const std::string file = fmt::format("/{}.ko", name);
  const std::string loadable = module_list(host, "modules.dep");
  if (holds(text_of(host, loadable), file) || holds(text_of(host, module_list(host, "modules.builtin")), file) ||
      holds(fmt::format("\n{}", text_of(host, kLoadedModules)), fmt::format("\n{} ", name))) {
    return true;
  }
  return host.contains(loadable) ? std::optional(false) : std::nullopt;
}

}  // namespace space::agent
