#pragma once

#include <algorithm>
#include <set>
#include <string_view>

#include "support/base/text.hpp"

namespace space::test {

// A line for each of many reads. Copies of a guest that were not reseeded give the same series, but shifted by what
// else each has drawn, so one read would seldom show it. Run it at once: in time the kernel reseeds by itself.
constexpr const char* kDrawRandomness = "dd if=/dev/urandom bs=16 count=200 2> /dev/null | od -An -v -tx1";

inline bool share_a_line(std::string_view one, std::string_view other) {
  const auto lines = split(one, '\n');
  const std::set<std::string_view> known(lines.begin(), lines.end());
  return std::ranges::any_of(split(other, '\n'), [&](std::string_view line) { return known.contains(line); });
}

}  // namespace space::test
