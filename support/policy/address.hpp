#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

// Why an allowed name may not lead to this address, such as "a private address". Nothing for a public one.
// `own` are the addresses of the machine that would connect.
std::optional<std::string_view> why_refused(const IpAddress& address, std::span<const IpAddress> own = {});

}  // namespace space::policy
