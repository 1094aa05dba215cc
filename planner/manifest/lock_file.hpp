#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "planner/manifest/git_source.hpp"
#include "support/base/files.hpp"

namespace space::planner {

constexpr const char* kLockFileName = "space.lock";

// What a fleet's refs and tags are pinned to. It arrives with a pull request, so nothing in it is trusted.
struct LockFile {
  // These two throw "bad_lock_file", with the line.
  static LockFile parse(std::string_view text);
  // Nothing if the folder has none. A link is refused.
  static std::optional<LockFile> read(const fs::path& folder);

  // Sorted, with a blank line between pins, so that git merges changes to neighbours.
  std::string text() const;
  void write(const fs::path& folder) const;
  bool operator==(const LockFile&) const = default;

  std::map<GitSource, std::string> commits;
  std::map<std::string, std::string> digests;  // by the image's canonical reference
};

}  // namespace space::planner
