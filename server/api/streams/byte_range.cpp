#include "server/api/streams/byte_range.hpp"

#include <vector>

#include "support/base/text.hpp"

namespace space::server {
namespace {

constexpr std::string_view kUnit = "bytes=";

// One that is too large to hold is past the end of any file.
std::optional<uint64_t> position(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return parse_integer(text).value_or(INT64_MAX);
}

}  // namespace

std::optional<Part> parse_range(std::string_view header) {
  if (to_lower(header.substr(0, kUnit.size())) != kUnit) return std::nullopt;
  const std::vector<std::string_view> ends = split(trim(header.substr(kUnit.size())), '-');
  if (ends.size() != 2) return std::nullopt;
  const std::optional<uint64_t> first = position(ends[0]);
  const std::optional<uint64_t> last = position(ends[1]);
  if (ends[0].empty() && last) return Part{.length = *last, .from_end = true};
  if (first && ends[1].empty()) return Part{.offset = *first};
  if (first && last && *first <= *last) return Part{.offset = *first, .length = *last - *first + 1};
  return std::nullopt;
}

}  // namespace space::server
