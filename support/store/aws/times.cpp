#include "support/store/aws/times.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>

#include "support/base/text.hpp"

namespace space::aws {
namespace {

using Clock = std::chrono::system_clock;

// The clock counts nanoseconds, and so ends in 2262.
constexpr time_t kLatest = 9'000'000'000;

Time time_of(std::tm fields) { return Clock::from_time_t(std::clamp<time_t>(timegm(&fields), 0, kLatest)); }

}  // namespace

std::string compact_time(Time time) {
  const time_t seconds = Clock::to_time_t(time);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &fields))};
}

std::optional<Time> parse_time(const std::string& text) {
  std::tm fields{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &fields) != nullptr) return time_of(fields);
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  Time time = time_of(fields);
  if (*rest == '.') {
    const std::string digits(rest + 1, std::strspn(rest + 1, "0123456789"));
    time += std::chrono::milliseconds(parse_integer((digits + "000").substr(0, 3)).value());
    rest += digits.size() + 1;
  }
  std::tm zone{};
  if (strptime(rest, "%z", &zone) != nullptr) time -= std::chrono::seconds(zone.tm_gmtoff);
  return time;
}

}  // namespace space::aws
