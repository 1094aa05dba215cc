#include "planner/audit/times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <optional>

#include "agent/wire/journal.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/base/units.hpp"

namespace space::planner {
namespace {

constexpr int64_t kSecond = 1'000'000;
constexpr size_t kFractionDigits = 6;

// Takes the front of `rest` if it has this form.
bool take(const char*& rest, const char* form, std::tm& parts) {
  std::tm tried = parts;
  const char* after = strptime(rest, form, &tried);
  if (after == nullptr) return false;
  rest = after;
  parts = tried;
  return true;
}

int64_t take_fraction(const char*& rest) {
  if (*rest != '.') return 0;
  std::string digits;
  for (++rest; *rest >= '0' && *rest <= '9'; ++rest) digits += *rest;
  digits.resize(kFractionDigits, '0');
  return parse_integer(digits).value();
}

std::optional<int64_t> parse_date(const std::string& text) {
  std::tm parts{};
  const char* rest = text.c_str();
  if (text.find('-') != 4 || !take(rest, "%Y-%m-%d", parts)) return std::nullopt;
  int64_t fraction = 0;
  if (*rest == 'T' || *rest == 't' || *rest == ' ') {
    if (!take(++rest, "%H:%M", parts)) return std::nullopt;
    if (take(rest, ":%S", parts)) fraction = take_fraction(rest);
    take(rest, "%z", parts);
  }
  const int64_t offset = parts.tm_gmtoff;
  const int day = parts.tm_mday;
  const int64_t seconds = timegm(&parts) - offset;
  // timegm() would make the 30th of February a day in March.
  if (*rest != '\0' || parts.tm_mday != day) return std::nullopt;
  return seconds * kSecond + fraction;
}

}  // namespace

std::string format_time(int64_t time) {
  const std::time_t seconds = time / kSecond;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, time % kSecond);
}

int64_t parse_time(std::string_view text, int64_t now) {
  if (const auto date = parse_date(std::string(text))) return std::clamp<int64_t>(*date, 0, wire::kEndOfTime - 1);
  try {
    return now - std::min<int64_t>(parse_duration(text).count(), now / 1000) * 1000;
  } catch (const Error&) {
    throw Error("bad_time", in_quotes(text) + " is not a time",
                "write how long ago, such as 2h or 7d, or a time such as 2026-03-02 or 2026-03-02T09:14:00Z");
  }
}

}  // namespace space::planner
