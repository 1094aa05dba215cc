#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/json.hpp"

namespace space::policy {

// An IPv4 or IPv6 address. IPv4 is held in its mapped form, so ::ffff:192.0.2.1 and 192.0.2.1 are one value.
class IpAddress {
 public:
  // Four decimal numbers, or IPv6 with no brackets and no zone.
  static std::optional<IpAddress> parse(std::string_view text);
  // 4 or 16 bytes, in the network's order.
  static IpAddress from_bytes(std::span<const uint8_t> bytes);

  bool is_v4() const;
  std::span<const uint8_t> bytes() const;
  std::string text() const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  std::array<uint8_t, 16> bytes_{};
};

// The addresses that share a prefix, such as 192.0.2.0/24.
class AddressRange {
 public:
  // An address alone is a range of one. Throws "bad_range", with a remedy.
  static AddressRange parse(std::string_view text);

  std::string text() const;
  bool contains(const IpAddress& address) const;
  bool contains(const AddressRange& other) const;
  const IpAddress& first() const { return first_; }
  // The address after its last. Nothing at the end of IPv4 or IPv6.
  std::optional<IpAddress> after() const;
  bool is_one_address() const;
  // All of IPv4, or all of IPv6. Neither holds any of the other.
  bool is_everything() const;

  Json to_json() const { return text(); }
  static AddressRange from_json(const Json& json) { return parse(json.as_string()); }
  auto operator<=>(const AddressRange&) const = default;

 private:
  IpAddress first_;
  int prefix_bits_ = 0;  // of the mapped form
};

// Why an allowed name may not lead to this address, such as "a private address". Nothing for a public one.
// `own` are the addresses of the machine that would connect.
std::optional<std::string_view> why_refused(const IpAddress& address, std::span<const IpAddress> own = {});

// Whether a rule for `range` lets a connection go to `address`. It opens a refused address only if it lies inside the
// range which refuses that, so 0.0.0.0/0 opens public addresses alone. A metadata address, and one of `own` that is not
// loopback, must be the whole range.
bool opens(const AddressRange& range, const IpAddress& address, std::span<const IpAddress> own = {});

// Where a connection to `address` ends: for one of NAT64, at the IPv4 address inside it.
IpAddress destination_of(const IpAddress& address);

// Those that why_refused() knows.
std::vector<AddressRange> refused_ranges();

}  // namespace space::policy
