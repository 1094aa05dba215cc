#include "planner/manifest/repository.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/crypto/hash.hpp"

namespace space::planner {

Repository::Repository(const fs::path& fleet_folder) : root_(fs::canonical(fleet_folder)) {
  std::error_code unreadable;
  for (fs::path folder = root_; folder.has_relative_path(); folder = folder.parent_path()) {
    if (!fs::exists(folder / ".git", unreadable)) continue;
    root_ = std::move(folder);
    bounds_ = "the git repository";
    return;
  }
}

bool Repository::holds(const fs::path& place) const { return std::ranges::mismatch(root_, place).in1 == root_.end(); }

fs::path Repository::find(const fs::path& folder, std::string_view path) const {
  const auto refuse_outside = [&](const fs::path& place) {
    const auto [in_root, in_place] = std::ranges::mismatch(root_, place);
    if (in_root != root_.end()) {
      throw Error("bad_path", fmt::format("{} leads outside {}", in_quotes(path), bounds_),
                  fmt::format("copy the file into {}: neither .. nor a link may leave it", bounds_));
    }
    // A pipeline's checkout keeps its token there.
    if (std::find(in_place, place.end(), ".git") != place.end()) {
      throw Error("bad_path", in_quotes(path) + " leads into git's own folder");
    }
  };
  if (path.starts_with('/')) {
    throw Error("bad_path", in_quotes(path) + " is an absolute path", "write it relative to the file that holds it");
  }
  std::error_code failure;
  fs::path found = fs::canonical(folder / path, failure);
  if (!failure) {
    refuse_outside(found);
    return found;
  }
  // Whether a file outside exists is not ours to tell.
  std::error_code unreadable;
  const fs::path missing = fs::weakly_canonical(fs::absolute(folder) / path, unreadable);
  std::optional<std::string> nearest;
  if (!unreadable) {
    refuse_outside(missing);
    if (fs::is_directory(missing.parent_path(), unreadable)) {
      nearest = nearest_spelling(missing.filename().string(), list_folder(missing.parent_path()));
    }
  }
  throw Error("bad_path", fmt::format("cannot read {}: {}", in_quotes(path), failure.message()),
              nearest && *nearest != missing.filename() ? fmt::format("did you mean {}?", in_quotes(*nearest))
                                                        : "a path is relative to the file that holds it");
}

const std::string& Repository::digest_of(const fs::path& file) {
  if (const auto known = digests_.find(file); known != digests_.end()) return known->second;
  if (!fs::is_regular_file(file)) {
    throw Error("bad_path", in_quotes(file.filename().string()) + " is not a regular file",
                "name one file, not a folder");
  }
  return digests_.emplace(file, crypto::digest_of_file(file)).first->second;
}

}  // namespace space::planner
