#pragma once

#include <cstdint>
#include <string_view>

// Every VM has the same nftables rules, whatever its policies: they hand its traffic to listeners, if there are any.
namespace space::agent {

constexpr std::string_view kTapName = "tap0";
constexpr uint16_t kStreamPort = 1;  // of the listener that gets all TCP

// Replaces all the rules of the calling thread's namespace with ours, in one transaction.
void load_rules();

}  // namespace space::agent
