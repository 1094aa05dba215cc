#include "planner/run/audience.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace space::planner {
namespace {

constexpr size_t kMostLinesTold = 20;

}  // namespace

void Audience::tell_some(const std::vector<std::string>& lines) {
  for (size_t index = 0; index < std::min(lines.size(), kMostLinesTold); ++index) tell(one_line(lines[index]));
  if (lines.size() > kMostLinesTold) tell(fmt::format("And {} more such lines.", lines.size() - kMostLinesTold));
}

}  // namespace space::planner
