#include "support/policy/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::policy {
namespace {

constexpr std::array<uint8_t, 12> kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr std::array<uint8_t, 12> kNat64Prefix{0, 0x64, 0xff, 0x9b};
constexpr int kAllBits = 128;
constexpr int kMappedBits = 96;
constexpr std::string_view kMetadata = "a cloud's metadata address";
constexpr std::string_view kLoopback = "a loopback address";
constexpr std::string_view kOwn = "an address of this node";

// The first address with the same prefix. `prefix_bits` is of the mapped form.
IpAddress masked(const IpAddress& address, int prefix_bits) {
  std::array<uint8_t, 16> bytes{};
  const std::span<uint8_t> used = std::span(bytes).last(address.bytes().size());
  std::ranges::copy(address.bytes(), used.begin());
  for (int index = prefix_bits / 8; index < 16; ++index) {
    bytes.at(index) &= index == prefix_bits / 8 ? static_cast<uint8_t>(0xFF00U >> (prefix_bits % 8)) : 0;
  }
  return IpAddress::from_bytes(used);
}

struct RefusedRange {
  RefusedRange(std::string_view text, std::string_view why) : range(AddressRange::parse(text)), reason(why) {}

  AddressRange range;
  std::string_view reason;
};

// From IANA's registries of special-purpose addresses. The first that holds an address names it.
const std::vector<RefusedRange>& refusals() {
  constexpr std::string_view kPrivate = "a private address";
  constexpr std::string_view kLinkLocal = "a link-local address";
  constexpr std::string_view kMulticast = "a multicast address";
  constexpr std::string_view kTunnel = "a tunnel's address";
  constexpr std::string_view kReserved = "a reserved address";
  static const std::vector<RefusedRange> ranges{
      {"169.254.169.254/32", kMetadata},
      {"100.100.100.200/32", kMetadata},
      {"168.63.129.16/32", kMetadata},  // Azure's, which is in a public range
      {"fd00:ec2::254/128", kMetadata},
      {"fd20:ce::254/128", kMetadata},
      // Where AWS hands credentials to containers.
      {"169.254.170.2/32", kMetadata},
      {"169.254.170.23/32", kMetadata},
      {"fd00:ec2::23/128", kMetadata},
      {"127.0.0.0/8", kLoopback},
      {"::1/128", kLoopback},
      {"10.0.0.0/8", kPrivate},
      {"172.16.0.0/12", kPrivate},
      {"192.168.0.0/16", kPrivate},
      {"fc00::/7", kPrivate},
      {"fec0::/10", kPrivate},
      {"100.64.0.0/10", "a carrier's shared address"},
      {"169.254.0.0/16", kLinkLocal},
      {"fe80::/10", kLinkLocal},
      {"224.0.0.0/4", kMulticast},
      {"ff00::/8", kMulticast},
      // Teredo and 6to4 wrap packets for an IPv4 address of the sender's choice, and no site relies on them.
      {"2001::/32", kTunnel},
      {"2002::/16", kTunnel},
      {"192.88.99.0/24", kTunnel},
      {"0.0.0.0/8", kReserved},
      {"192.0.0.0/24", kReserved},
      {"192.0.2.0/24", kReserved},
      {"198.18.0.0/15", kReserved},
      {"198.51.100.0/24", kReserved},
      {"203.0.113.0/24", kReserved},
      {"240.0.0.0/4", kReserved},
      {"2001::/23", kReserved},
      {"2001:db8::/32", kReserved},
      {"3fff::/20", kReserved},
      // All that lies outside 2000::/3.
      {"::/3", kReserved},
      {"4000::/2", kReserved},
      {"8000::/1", kReserved},
  };
  return ranges;
}

const RefusedRange* refusal_of(const IpAddress& destination) {
  const auto found =
      std::ranges::find_if(refusals(), [&](const RefusedRange& entry) { return entry.range.contains(destination); });
  return found == refusals().end() ? nullptr : &*found;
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

AddressRange AddressRange::parse(std::string_view text) {
  const auto refusal = [&](std::string_view cause, std::string remedy) {
    return Error("bad_range", fmt::format("the range {} {}", in_quotes(text), cause), std::move(remedy));
  };
  const size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) throw refusal("does not start with an address", "write one such as 10.1.0.0/16 or 2001:db8::/32");
  const int most = text.find(':') == std::string_view::npos ? kAllBits - kMappedBits : kAllBits;
  const int64_t bits = slash == std::string_view::npos ? most : parse_integer(text.substr(slash + 1)).value_or(-1);
  if (bits < 0 || bits > most) {
    throw refusal(fmt::format("needs a prefix length from 0 to {}", most), "write one such as 10.1.0.0/16");
  }
  AddressRange range;
  range.prefix_bits_ = static_cast<int>(bits) + kAllBits - most;
  const bool wraps_v4 = destination_of(*address) != *address;
  if (wraps_v4 || (address->is_v4() && range.prefix_bits_ < kMappedBits)) {
    throw refusal("spells IPv4 addresses as IPv6", "write the IPv4 range, which covers every spelling");
  }
  range.first_ = masked(*address, range.prefix_bits_);
  if (range.first_ != *address) {
    throw refusal("has bits set beyond its prefix",
                  fmt::format("write {}, or {} for that address alone", range.text(), address->text()));
  }
  return range;
}

std::string AddressRange::text() const {
  return fmt::format("{}/{}", first_.text(), prefix_bits_ - (first_.is_v4() ? kMappedBits : 0));
}

bool AddressRange::contains(const IpAddress& address) const {
  if (address.is_v4() != first_.is_v4()) return false;
  const auto bits = static_cast<size_t>(prefix_bits_ - (first_.is_v4() ? kMappedBits : 0));
  const std::span<const uint8_t> ours = first_.bytes();
  const std::span<const uint8_t> theirs = address.bytes();
  if (!std::ranges::equal(ours.first(bits / 8), theirs.first(bits / 8))) return false;
  return bits % 8 == 0 || ((ours[bits / 8] ^ theirs[bits / 8]) >> (8 - (bits % 8))) == 0;
}

bool AddressRange::contains(const AddressRange& other) const {
  return prefix_bits_ <= other.prefix_bits_ && contains(other.first_);
}

std::optional<IpAddress> AddressRange::after() const {
  std::vector<uint8_t> bytes(first_.bytes().begin(), first_.bytes().end());
  for (int bit = prefix_bits_ - (first_.is_v4() ? kMappedBits : 0) - 1; bit >= 0; --bit) {
    const auto mask = static_cast<uint8_t>(0x80U >> (bit % 8));
    bytes[bit / 8] ^= mask;
    if ((bytes[bit / 8] & mask) != 0) return IpAddress::from_bytes(bytes);
  }
  return std::nullopt;
}

bool AddressRange::is_one_address() const { return prefix_bits_ == kAllBits; }

bool AddressRange::is_everything() const { return prefix_bits_ == (first_.is_v4() ? kMappedBits : 0); }

// A node that has only IPv6 reaches IPv4 sites through NAT64.
IpAddress destination_of(const IpAddress& address) {
  const bool wraps_v4 = !address.is_v4() && std::ranges::equal(address.bytes().first(12), kNat64Prefix);
  return wraps_v4 ? IpAddress::from_bytes(address.bytes().last(4)) : address;
}

std::optional<std::string_view> why_refused(const IpAddress& address, std::span<const IpAddress> own) {
  const IpAddress destination = destination_of(address);
  if (const RefusedRange* refused = refusal_of(destination)) return refused->reason;
  if (std::ranges::find(own, destination) != own.end()) return kOwn;
  return std::nullopt;
}

bool opens(const AddressRange& range, const IpAddress& address, std::span<const IpAddress> own) {
  const IpAddress destination = destination_of(address);
  if (!range.contains(destination)) return false;
  if (range.is_one_address()) return true;
  const RefusedRange* refused = refusal_of(destination);
  // Whoever names a loopback range means this node.
  const bool is_loopback = refused != nullptr && refused->reason == kLoopback;
  if (!is_loopback && std::ranges::find(own, destination) != own.end()) return false;
  return refused == nullptr || refused->range.contains(range);
}

std::vector<AddressRange> refused_ranges() {
  std::vector<AddressRange> ranges;
  for (const RefusedRange& entry : refusals()) ranges.push_back(entry.range);
  return ranges;
}

}  // namespace space::policy
