#include "agent/inspection/wide_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/base/text.hpp"

namespace space::inspection {
namespace {

// Past any real size, and far from overflowing.
constexpr int64_t kEndless = INT64_MAX / 4;

std::optional<int64_t> position(std::string_view text) {
  const auto number = parse_integer(text);
  return number && !text.starts_with('-') && *number < kEndless ? number : std::nullopt;
}

// The two sides of the dash in the head's only field of that name, after `unit`.
std::vector<std::string_view> bounds(const HttpHead& head, std::string_view name, std::string_view unit) {
  const auto values = head.values(name);
  if (values.size() != 1 || !values[0].starts_with(unit)) return {};
  return split(values[0].substr(unit.size()), '-');
}

}  // namespace

std::optional<WideRange> WideRange::widen(HttpHead& request, int64_t margin) {
  const auto sides = bounds(request, "range", "bytes=");
  WideRange range;
  range.margin_ = margin;
  std::string wide;
  if (sides.size() == 2 && request.method == "GET") {
    range.first_ = position(sides[0]);
    const auto last = position(sides[1]);
    range.last_ = last.value_or(kEndless);
    if (sides[0].empty() && last > 0) wide = fmt::format("bytes=-{}", *last + margin);
    if (range.first_ && (sides[1].empty() || last >= range.first_)) {
      wide = fmt::format("bytes={}-{}", std::max<int64_t>(*range.first_ - margin, 0),
                         last ? std::to_string(*last + margin) : "");
    }
  }
  if (wide.empty()) {
    request.remove("range");
    return std::nullopt;
  }
  request.set("Range", wide);
  return range;
}

bool WideRange::narrow(HttpHead& response) {
  const auto sides = bounds(response, "content-range", "bytes ");
  const auto rest = sides.size() == 2 ? split(sides[1], '/') : std::vector<std::string_view>();
  if (rest.size() != 2) return false;
  const auto from = position(sides[0]);
  const auto to = position(rest[0]);
  const auto size = rest[1] == "*" ? kEndless : position(rest[1]);
  if (!from || !to || !size) return false;
  const std::string size_text(rest[1]);

  const int64_t first = first_.value_or(std::max<int64_t>(*size - last_, 0));
  if (first >= *size) {
    response.status = 416;
    response.reason = "Range Not Satisfiable";
    response.has_body = false;
    response.set("Content-Range", "bytes */" + size_text);
    response.set("Content-Length", "0");
    return true;
  }
  const int64_t last = std::min(first_ ? last_ : kEndless, *to + 1 == *size ? *to : *to - margin_);
  if (last < first || (*from > 0 && *from + margin_ > first)) return false;
  to_skip_ = first - *from;
  to_pass_ = last - first + 1;
  response.set("Content-Range", fmt::format("bytes {}-{}/{}", first, last, size_text));
  if (response.content_length().value_or(*to - *from + 1) != *to - *from + 1) return false;
  response.set("Content-Length", std::to_string(to_pass_));
  return true;
}

void WideRange::trim(std::string& output, size_t kept) {
  const int64_t skipped = std::min(to_skip_, static_cast<int64_t>(output.size() - kept));
  output.erase(kept, skipped);
  to_skip_ -= skipped;
  const int64_t passed = std::min(to_pass_, static_cast<int64_t>(output.size() - kept));
  output.resize(kept + passed);
  to_pass_ -= passed;
}

}  // namespace space::inspection
