#pragma once

#include <string_view>

// What every guest finds around it. Clones share a memory snapshot, so all of it is the same for all of them.
namespace space::guest {

constexpr std::string_view kPortName = "space.daemon";  // of the virtio-serial port
constexpr unsigned kVsockPort = 52;                     // which only root can bind
constexpr std::string_view kMacAddress = "06:00:c6:12:00:02";
constexpr std::string_view kAddress = "198.18.0.2";
constexpr std::string_view kGatewayAddress = "198.18.0.1";  // its router and its DNS server
constexpr int kPrefixLength = 30;
constexpr std::string_view kGatewayMacAddress = "06:00:c6:12:00:01";

}  // namespace space::guest
