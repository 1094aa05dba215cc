#include "agent/firecracker/setup/host_advice.hpp"

#include <algorithm>

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using agent::HostTexts;
using Findings = std::map<std::string, std::string>;

constexpr const char* kRelease = "/proc/sys/kernel/osrelease";

// What is wrong with a sound host after these changes.
Findings warnings(HostTexts changes) {
  changes.insert({{kRelease, "6.18.3-1-amd64\n"},
                  {"/proc/cmdline", "root=/dev/sda1 console=ttyS0,115200 quiet\n"},
                  {"/proc/swaps", "Filename\tType\tSize\tUsed\tPriority\n/dev/zram0 partition 8388604 0 100\n"},
                  {"/sys/devices/system/cpu/smt/active", "0\n"},
                  {"/sys/kernel/mm/ksm/run", "0\n"},
                  {"/sys/fs/cgroup/cgroup.controllers", "cpu memory\n"},
                  {"/sys/devices/system/cpu/vulnerabilities/meltdown", "Not affected\n"},
                  {"/sys/devices/system/cpu/vulnerabilities/spectre_v1", "Mitigation: usercopy/swapgs barriers\n"}});
  Findings found;
  for (const agent::Advice& advice : agent::production_advice(changes)) {
    if (!advice.remedy.empty()) found[advice.topic] = advice.finding;
  }
  return found;
}

std::string only_warning(const HostTexts& changes) {
  const Findings found = warnings(changes);
  REQUIRE(found.size() == 1);
  return found.begin()->first;
}

TEST_CASE("a host that follows the advice gets no warning, and each departure gets its own") {
  CHECK(warnings({}).empty());
  CHECK(only_warning({{"/sys/devices/system/cpu/smt/active", "1\n"}}) == "smt");
  CHECK(only_warning({{"/sys/kernel/mm/ksm/run", "1\n"}}) == "ksm");
  CHECK(only_warning({{"/proc/swaps", "Filename\tType\n/swap.img file 4194300 0 -2\n"}}) == "swap");
  CHECK(only_warning({{"/proc/cmdline", "console=ttyS0\n"}}) == "kernel log");
  CHECK(only_warning({{kRelease, "6.12.9+bpo-amd64\n"}}) == "host kernel");
  CHECK(only_warning({{kRelease, "6.1.0-18-amd64\n"}}) == "vm starts");
  CHECK(warnings({{kRelease, "6.1.0-18-amd64\n"}, {"/sys/module/kvm/parameters/nx_huge_pages", "never\n"}}).empty());
  CHECK(warnings({{"/sys/devices/system/cpu/vulnerabilities/mds", "Vulnerable: no microcode\n"},
                  {"/sys/devices/system/cpu/vulnerabilities/spectre_v2", "Mitigation: IBRS; BHI: Vulnerable\n"}}) ==
        Findings{{"cpu flaws", "not mitigated: mds, spectre_v2"}});
}

TEST_CASE("a host that tells nothing is not called mitigated") {
  const auto advice = agent::production_advice({});
  CHECK_FALSE(std::ranges::find(advice, "cpu flaws", &agent::Advice::topic)->remedy.empty());
}

TEST_CASE("a module may be loadable, built in, loaded, missing or unknown") {
  const HostTexts listed{{kRelease, "6.8.0\n"},
                         {"/lib/modules/6.8.0/modules.dep", "kernel/net/netfilter/nft_tproxy.ko.zst: kernel/a.ko\n"},
                         {"/lib/modules/6.8.0/modules.builtin", "kernel/fs/btrfs/btrfs.ko\n"}};
  CHECK(agent::has_kernel_module(listed, "nft_tproxy") == true);
  CHECK(agent::has_kernel_module(listed, "btrfs") == true);
  CHECK(agent::has_kernel_module(listed, "nft_reject_inet") == false);

  const HostTexts container{{kRelease, "6.8.0\n"}, {"/proc/modules", "nft_reject_inet 16384 1 - Live 0x0\n"}};
  CHECK(agent::has_kernel_module(container, "nft_reject_inet") == true);
  CHECK_FALSE(agent::has_kernel_module(container, "nft_reject").has_value());
}

}  // namespace
}  // namespace space::test
