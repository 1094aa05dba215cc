#include "server/e2b/paths.hpp"

#include <filesystem>

#include "server/runtime/paths.hpp"

namespace space::server::e2b {

std::string path_in(const Visit& visit, std::string path) {
  namespace fs = std::filesystem;
  if (path.empty()) path.push_back('~');
  if (path == "~" || path.starts_with("~/")) path.front() = '.';
  if (visit.user == "root") path = fs::path("/root") / path;
  if (!climbs_out(path)) return path;
  return (fs::path(files_of(visit).stat(".", true).path) / path).lexically_normal();
}

}  // namespace space::server::e2b
