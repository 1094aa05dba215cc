#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/base/files.hpp"

namespace space::planner {

// The files that a manifest may name: those of its git repository, or of its folder where there is none.
class Repository {
 public:
  explicit Repository(const fs::path& fleet_folder);
  // For a module from outside. Messages call its root `bounds`.
  Repository(const fs::path& root, std::string bounds) : root_(fs::canonical(root)), bounds_(std::move(bounds)) {}

  // Takes an absolute path as it is spelt, with no look at the disk.
  bool holds(const fs::path& place) const;

  // Follows `path` from `folder`, links included. Throws "bad_path" if it leads outside or to nothing.
  fs::path find(const fs::path& folder, std::string_view path) const;
  // Reads a file once, however often it is asked for. Throws "bad_path" if it is not a regular file.
  const std::string& digest_of(const fs::path& file);

 private:
  fs::path root_;
  std::string bounds_ = "the fleet's folder";
  std::map<fs::path, std::string> digests_;
};

}  // namespace space::planner
