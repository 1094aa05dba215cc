#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/policy/policy.hpp"

namespace space::policy {
namespace {

constexpr int64_t kHighestCount = 1'000'000'000;
constexpr int64_t kDay = 86'400;

struct Period {
  std::string_view name;
  int64_t seconds;
};

// The first name of each is the canonical one.
constexpr auto kPeriods = std::to_array<Period>({{"s", 1},
                                                 {"sec", 1},
                                                 {"second", 1},
                                                 {"min", 60},
                                                 {"m", 60},
                                                 {"minute", 60},
                                                 {"h", 3600},
                                                 {"hr", 3600},
                                                 {"hour", 3600},
                                                 {"day", kDay},
                                                 {"d", kDay}});

// Reads "min" or "10s". 0 for anything else.
int64_t seconds_in(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const int64_t many = digits == 0 ? 1 : parse_integer(text.substr(0, digits)).value_or(0);
  const auto* period = std::ranges::find(kPeriods, trim(text.substr(digits)), &Period::name);
  return period == kPeriods.end() || many > kDay / period->seconds ? 0 : many * period->seconds;
}

}  // namespace

Rate Rate::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const Rate rate{.count = parse_integer(trim(text.substr(0, slash))).value_or(0),
                  .seconds = slash == std::string_view::npos ? 0 : seconds_in(to_lower(trim(text.substr(slash + 1))))};
  if (rate.count < 1 || rate.count > kHighestCount || rate.seconds == 0) {
    throw Error("bad_rate", in_quotes(text) + " is not a rate",
                fmt::format("write a count from 1 to {} and a period of at most a day, as in 10/s, 60/min or 500/6h",
                            kHighestCount));
  }
  return rate;
}

std::string Rate::text() const {
  const Period* unit = kPeriods.data();
  for (const Period& period : kPeriods) {
    if (period.seconds > unit->seconds && seconds % period.seconds == 0) unit = &period;
  }
  if (seconds == unit->seconds) return fmt::format("{}/{}", count, unit->name);
  return fmt::format("{}/{}{}", count, seconds / unit->seconds, unit->name);
}

bool Rate::is_below(const Rate& other) const {
  return std::tuple(count * other.seconds, count) < std::tuple(other.count * seconds, other.count);
}

}  // namespace space::policy
