#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/base/deadline.hpp"
#include "support/base/json.hpp"

namespace space {

// A size of memory or disk. Its JSON form is a number of bytes.
class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(uint64_t count) : count_(count) {}
  static constexpr Bytes mib(uint64_t count) { return Bytes(count << 20U); }
  static constexpr Bytes gib(uint64_t count) { return Bytes(count << 30U); }

  // Reads "512MiB", "512Mi", "512 MB" or "0.5g". Every unit is a power of 1024, and one is required.
  // Throws "bad_size".
  static Bytes parse(std::string_view text);

  constexpr uint64_t count() const { return count_; }
  // Exact, so that parse() reads it back: "512MiB", "1536MiB".
  std::string text() const;
  // For people: "1.5GiB".
  std::string rounded() const;

  Json to_json() const { return count_; }
  static Bytes from_json(const Json& json);
  constexpr auto operator<=>(const Bytes&) const = default;

 private:
  uint64_t count_ = 0;
};

// Reads "500ms", "30s", "5m", "1h30m" or "7d". Throws "bad_duration".
Duration parse_duration(std::string_view text);
// For people: "120ms", "2.6s", "3m12s".
std::string format_duration(Duration duration);

}  // namespace space
