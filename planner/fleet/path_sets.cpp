#include "planner/fleet/path_sets.hpp"

#include <algorithm>

namespace space::planner {
namespace {

using policy::PathPattern;

constexpr std::string_view kAnyDepth = "/**";

// With its slash.
std::string_view first_segment(std::string_view path) { return path.substr(0, path.find('/', 1)); }

ptrdiff_t depth_of(std::string_view path) { return std::ranges::count(path, '/'); }

}  // namespace

std::optional<std::string> common_paths(std::string_view pattern, std::string_view loose) {
  if (loose.ends_with('/')) loose.remove_suffix(1);
  std::string common;
  while (pattern != kAnyDepth && loose != kAnyDepth) {
    const bool has_ended = pattern.empty() || pattern == "/";
    if (has_ended != loose.empty()) return std::nullopt;
    if (has_ended) break;
    const std::string_view ours = first_segment(pattern);
    const std::string_view theirs = first_segment(loose);
    if (ours != "/*" && theirs != "/*" && !policy::alike(ours, theirs)) return std::nullopt;
    common += ours == "/*" ? theirs : ours;
    pattern.remove_prefix(ours.size());
    loose.remove_prefix(theirs.size());
  }
  common += pattern == kAnyDepth ? loose : pattern;
  return common.empty() ? "/" : common;
}

// No pattern can name the segment "*", so a path that has it for each wildcard is matched only by what matches all of
// the pattern's paths of that depth. Beyond the deepest of the others, one more depth stands for all.
bool has_path_outside(std::string_view pattern, std::span<const PathPattern* const> allowed,
                      std::span<const PathPattern* const> denied) {
  const auto is_outside = [&](const std::string& path) {
    return !path.empty() && std::ranges::none_of(allowed, [&](const auto* other) { return other->matches(path); }) &&
           std::ranges::none_of(denied, [&](const auto* other) { return other->matches_loosely(path); });
  };
  if (!pattern.ends_with(kAnyDepth)) return is_outside(std::string(pattern));
  ptrdiff_t deepest = 0;
  for (const auto others : {allowed, denied}) {
    for (const PathPattern* other : others) deepest = std::max(deepest, depth_of(other->text()));
  }
  for (std::string path(pattern.substr(0, pattern.size() - kAnyDepth.size()));; path += "/*") {
    if (is_outside(path) || is_outside(path + '/')) return true;
    if (depth_of(path) > deepest) return false;
  }
}

}  // namespace space::planner
