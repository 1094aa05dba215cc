#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "agent/network/netlink.hpp"
#include "support/base/fd.hpp"

// Every VM has the same nftables rules, whatever its policies: they hand its traffic to listeners, if there are any.
namespace space::agent {

constexpr std::string_view kTapName = "tap0";
constexpr uint16_t kStreamPort = 1;  // of the listener that gets all TCP
constexpr uint16_t kDnsPort = 53;

// Replaces all the rules of the calling thread's namespace with ours, in one transaction.
void load_rules();

// Watches the rules of one VM's namespace, which must stay open as long as this.
class RuleWatch {
 public:
  explicit RuleWatch(int netns);

  // How the kernel's rules differ from ours, for a person to read. Empty if they do not.
  std::string differences();
  void mend();

 private:
  uint32_t generation();

  int netns_;
  std::optional<Netlink> netlink_;
  std::optional<uint32_t> sound_generation_;
};

}  // namespace space::agent
