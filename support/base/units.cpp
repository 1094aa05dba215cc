#include "support/base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "support/base/codec.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space {
namespace {

constexpr std::array<std::string_view, 5> kSizeUnits{"B", "KiB", "MiB", "GiB", "TiB"};
constexpr double kLargestSize = 0x1p60;
constexpr double kLongestMilliseconds = 100.0 * 365 * 24 * 3600 * 1000;

// Takes digits, with an optional fraction, from the front of the text.
std::optional<double> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  text.remove_prefix(digits.size());
  return number;
}

std::optional<int> power_of(std::string_view unit) {
  if (unit == "b") return 0;
  const size_t letter = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (letter == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "i" || unit == "ib")) {
    return std::nullopt;
  }
  return static_cast<int>(letter + 1) * 10;
}

}  // namespace

Bytes Bytes::parse(std::string_view text) {
  text = trim(text);
  std::string_view rest = text;
  const auto number = take_number(rest);
  const std::string unit = to_lower(trim(rest));
  if (number && unit.empty()) {
    throw Error("bad_size", fmt::format("{} needs a unit", text),
                fmt::format("write {}{}", text, *number < 64 ? "GiB" : "MiB"));
  }
  const auto power = number ? power_of(unit) : std::nullopt;
  if (!power) {
    throw Error("bad_size", fmt::format("\"{}\" is not a size", printable(text)),
                "write a number and a unit, such as 512MiB or 1.5GiB");
  }
  const double count = std::ldexp(*number, *power);
  if (count > kLargestSize) throw Error("bad_size", fmt::format("{} is too large", text));
  return Bytes(static_cast<uint64_t>(std::llround(count)));
}

std::string Bytes::text() const {
  uint64_t count = count_;
  size_t unit = 0;
  for (; count != 0 && count % 1024 == 0 && unit + 1 < kSizeUnits.size(); ++unit) count /= 1024;
  return fmt::format("{}{}", count, kSizeUnits[unit]);
}

std::string Bytes::rounded() const {
  auto count = static_cast<double>(count_);
  size_t unit = 0;
  for (; count >= 1024 && unit + 1 < kSizeUnits.size(); ++unit) count /= 1024;
  return fmt::format("{:g}{}", std::round(count * 10) / 10, kSizeUnits[unit]);
}

Bytes Bytes::from_json(const Json& json) { return Bytes(space::from_json<uint64_t>(json)); }

Duration parse_duration(std::string_view text) {
  static const std::map<std::string_view, Duration> units{{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}};
  std::string_view rest = trim(text);
  if (rest == "0") return 0ms;
  double total = 0;
  do {
    const auto number = take_number(rest);
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto unit = units.find(trim(name));
    if (!number || unit == units.end()) {
      throw Error("bad_duration", fmt::format("\"{}\" is not a duration", printable(text)),
                  "write a number and a unit, such as 30s, 5m or 1h30m");
    }
    total += *number * static_cast<double>(unit->second.count());
    rest.remove_prefix(name.size());
  } while (!rest.empty());
  if (total > kLongestMilliseconds) throw Error("bad_duration", fmt::format("{} is longer than 100 years", text));
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  const int64_t seconds = duration / 1s;
  if (duration < 1s) return fmt::format("{}ms", duration.count());
  if (duration < 1min) return fmt::format("{:g}s", static_cast<double>(duration / 100ms) / 10);
  if (duration < 1h) return fmt::format("{}m{}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{}m", seconds / 3600, seconds / 60 % 60);
}

}  // namespace space
