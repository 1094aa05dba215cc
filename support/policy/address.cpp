#include "support/policy/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <vector>

namespace space::policy {
namespace {

constexpr std::array<uint8_t, 12> kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

class Range {
 public:
  Range(std::string_view first, size_t bits) : first_(IpAddress::parse(first).value()), bits_(bits) {}

  bool contains(const IpAddress& address) const {
    if (address.is_v4() != first_.is_v4()) return false;
    for (size_t bit = 0; bit < bits_; ++bit) {
      if (((address.bytes()[bit / 8] ^ first_.bytes()[bit / 8]) & (0x80U >> (bit % 8))) != 0) return false;
    }
    return true;
  }

 private:
  IpAddress first_;
  size_t bits_;
};

struct RefusedRange {
  Range range;
  std::string_view reason;
};

// From IANA's registries of special-purpose addresses. The first that holds an address names it.
const std::vector<RefusedRange>& refused_ranges() {
  constexpr std::string_view kMetadata = "a cloud's metadata address";
  constexpr std::string_view kLoopback = "a loopback address";
  constexpr std::string_view kPrivate = "a private address";
  constexpr std::string_view kLinkLocal = "a link-local address";
  constexpr std::string_view kMulticast = "a multicast address";
  constexpr std::string_view kTunnel = "a tunnel's address";
  constexpr std::string_view kReserved = "a reserved address";
  static const std::vector<RefusedRange> ranges{
      {{"169.254.169.254", 32}, kMetadata},
      {{"100.100.100.200", 32}, kMetadata},
      {{"168.63.129.16", 32}, kMetadata},  // Azure's, which is in a public range
      {{"fd00:ec2::254", 128}, kMetadata},
      {{"127.0.0.0", 8}, kLoopback},
      {{"::1", 128}, kLoopback},
      {{"10.0.0.0", 8}, kPrivate},
      {{"172.16.0.0", 12}, kPrivate},
      {{"192.168.0.0", 16}, kPrivate},
      {{"fc00::", 7}, kPrivate},
      {{"fec0::", 10}, kPrivate},
      {{"100.64.0.0", 10}, "a carrier's shared address"},
      {{"169.254.0.0", 16}, kLinkLocal},
      {{"fe80::", 10}, kLinkLocal},
      {{"224.0.0.0", 4}, kMulticast},
      {{"ff00::", 8}, kMulticast},
      // Teredo and 6to4 wrap packets for an IPv4 address of the sender's choice, and no site relies on them.
      {{"2001::", 32}, kTunnel},
      {{"2002::", 16}, kTunnel},
      {{"192.88.99.0", 24}, kTunnel},
      {{"0.0.0.0", 8}, kReserved},
      {{"192.0.0.0", 24}, kReserved},
      {{"192.0.2.0", 24}, kReserved},
      {{"198.18.0.0", 15}, kReserved},
      {{"198.51.100.0", 24}, kReserved},
      {{"203.0.113.0", 24}, kReserved},
      {{"240.0.0.0", 4}, kReserved},
      {{"2001::", 23}, kReserved},
      {{"2001:db8::", 32}, kReserved},
      {{"3fff::", 20}, kReserved},
      // All that lies outside 2000::/3.
      {{"::", 3}, kReserved},
      {{"4000::", 2}, kReserved},
      {{"8000::", 1}, kReserved},
  };
  return ranges;
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  std::array<uint8_t, 16> bytes{};
  if (inet_pton(AF_INET, terminated.c_str(), bytes.data()) == 1) return from_bytes(std::span(bytes).first(4));
  if (inet_pton(AF_INET6, terminated.c_str(), bytes.data()) == 1) return from_bytes(bytes);
  return std::nullopt;
}

IpAddress IpAddress::from_bytes(std::span<const uint8_t> bytes) {
  IpAddress address;
  std::ranges::copy(kMappedPrefix, address.bytes_.begin());
  std::ranges::copy(bytes, std::span(address.bytes_).last(bytes.size()).begin());
  return address;
}

bool IpAddress::is_v4() const { return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes_.begin()); }

std::span<const uint8_t> IpAddress::bytes() const { return std::span(bytes_).last(is_v4() ? 4 : 16); }

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, bytes().data(), text.data(), text.size());
}

std::optional<std::string_view> why_refused(const IpAddress& address, std::span<const IpAddress> own) {
  // A node that has only IPv6 reaches IPv4 sites through NAT64, so the address inside decides.
  static const Range nat64("64:ff9b::", 96);
  const IpAddress target = nat64.contains(address) ? IpAddress::from_bytes(address.bytes().last(4)) : address;
  for (const auto& [range, reason] : refused_ranges()) {
    if (range.contains(target)) return reason;
  }
  if (std::ranges::find(own, target) != own.end()) return "an address of this node";
  return std::nullopt;
}

}  // namespace space::policy
