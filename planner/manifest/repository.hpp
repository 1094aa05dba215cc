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

  // Follows `path` from `folder`, links included. Throws "bad_path" if it leads outside or to nothing.
  fs::path find(const fs::path& folder, std::string_view path) const;
  // Reads a file once, however often it is asked for. Throws "bad_path" if it is not a regular file.
  const std::string& digest_of(const fs::path& file);

 private:
  fs::path root_;
  bool is_git_ = false;
  std::map<fs::path, std::string> digests_;
};

}  // namespace space::planner
