#include "planner/manifest/fleet_path.hpp"

#include <fmt/core.h>

#include <system_error>

#include "planner/manifest/repository.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"

namespace space::planner {
namespace {

constexpr int kMostLinks = 40;  // the kernel follows no more

bool is_in_repository(fs::path folder) {
  std::error_code unreadable;
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", unreadable)) return true;
  }
  return false;
}

// One answer for a target that is missing and one that is outside, which tells nothing about this machine.
void check_link(const fs::path& folder, const std::string& name) {
  try {
    Repository(folder).find(folder, name);
  } catch (const Error&) {
    throw Error("bad_path",
                fmt::format("the link {} leads outside the git repository, into .git or to nothing", in_quotes(name)),
                "copy the fleet into the repository, or name the link's target itself");
  }
}

void check_way(const fs::path& absolute, int& links) {
  fs::path folder;  // with no links
  for (const fs::path& name : absolute) {
    std::error_code missing;
    const fs::path place = folder / name;
    if (fs::is_symlink(place, missing)) {
      if (is_in_repository(folder)) {
        check_link(folder, name.string());
      } else if (++links <= kMostLinks) {
        // The user's own link may lead to one that is not.
        check_way(folder / fs::read_symlink(place, missing), links);
      }
    }
    folder = fs::canonical(place, missing);
    if (missing) return;  // the reader reports it
  }
}

}  // namespace

void check_fleet_path(const fs::path& path) {
  std::error_code missing;
  int links = 0;
  check_way(fs::absolute(path, missing), links);
}

}  // namespace space::planner
