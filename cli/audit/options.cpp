#include "cli/audit/options.hpp"

#include <chrono>

#include "planner/audit/times.hpp"
#include "providers/sdk/address.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::cli {

std::optional<int64_t> time_option(const std::string& flag, const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  try {
    return planner::parse_time(*text, std::chrono::duration_cast<std::chrono::microseconds>(now).count());
  } catch (Error& error) {
    error.add_context(flag);
    throw;
  }
}

std::optional<int64_t> limit_option(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  const int64_t limit = parse_integer(*text).value_or(0);
  if (limit < 1) throw Error("usage", "--limit: " + in_quotes(*text) + " is not a count", "write one such as 100");
  return limit;
}

std::optional<std::string> fleet_option(const std::optional<std::string>& text) {
  if (text && !providers::is_name(*text)) {
    throw Error("usage", "--fleet: " + in_quotes(*text) + " is not the name of a fleet", "`space fleet ls` lists them");
  }
  return text;
}

}  // namespace space::cli
