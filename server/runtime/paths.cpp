#include "server/runtime/paths.hpp"

#include <fmt/core.h>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::server {
namespace {

// Linux's own limit.
constexpr size_t kLongestPath = 4095;

}  // namespace

bool climbs_out(std::string_view path) {
  int depth = 0;
  for (const std::string_view name : split(path, '/')) {
    if (!name.empty() && name != ".") depth += name == ".." ? -1 : 1;
    if (depth < 0) return true;
  }
  return false;
}

void check_path(std::string_view path) {
  if (path.empty()) throw Error("bad_path", "the path is empty", "write . for the working folder");
  if (path.size() > kLongestPath) throw Error("bad_path", fmt::format("the path is over {} bytes", kLongestPath));
  if (path.find('\0') != std::string_view::npos) throw Error("bad_path", "the path holds a NUL");
  if (climbs_out(path)) {
    throw Error(
        "bad_path",
        fmt::format("{} climbs above the {}", printable(path), path.starts_with('/') ? "root" : "working folder"),
        "write the path from the root, with no ..");
  }
}

}  // namespace space::server
