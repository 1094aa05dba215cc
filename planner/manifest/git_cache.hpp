#pragma once

#include <string>

#include "planner/manifest/git_scratch.hpp"
#include "planner/manifest/git_source.hpp"

namespace space::planner {

// The files of fetched commits, under XDG_CACHE_HOME. A commit appears whole, by a rename, and never changes. So
// processes share the cache with no lock, and one that is killed leaves only a draft, which a later one removes.
class GitCache {
 public:
  // Relative URLs start from `fleet_folder`.
  GitCache(fs::path fleet_folder, GitReach reach) : fleet_folder_(std::move(fleet_folder)), reach_(reach) {}

  // Asks the repository which commit the ref names now. Throws "no_such_ref", and as GitScratch does.
  std::string resolve(const GitSource& source) const;
  // The folder with the commit's files, which are fetched if they are not there yet. Throws "not_fetched" if the
  // repository is out of this cache's reach.
  fs::path files_of(const GitSource& source, const std::string& commit) const;

 private:
  std::string address_of(const GitSource& source) const;
  void download(const GitScratch& git, const GitSource& source, const std::string& commit) const;

  fs::path fleet_folder_;
  GitReach reach_;
};

}  // namespace space::planner
