#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "planner/manifest/git_cache.hpp"
#include "planner/manifest/sources.hpp"
#include "support/base/error.hpp"

namespace space::planner {

constexpr size_t kMostGitSources = 200;

// What a plan's sources and those of `space init` share. They differ in where a pin comes from.
class PinnedSources : public OutsideSources {
 public:
  ModuleFolder builtin(const std::string& name) final;
  ModuleFolder git(const std::string& module, const std::string& url, const std::string& ref,
                   const std::string& subfolder) final;
  std::string image(const std::string& resource, const std::string& reference) final;

 protected:
  PinnedSources(const fs::path& fleet, GitReach reach);

  virtual std::string commit_of(const std::string& module, const GitSource& source) = 0;
  // Nothing leaves the tag to the node.
  virtual std::optional<std::string> digest_of(const std::string& resource, const std::string& tagged) = 0;

  // The one that holds the lock file.
  const fs::path& folder() const { return folder_; }
  const GitCache& cache() const { return cache_; }

 private:
  // Ten modules wait once for a server that does not answer.
  std::string unless_failed_before(const std::string& what, const std::function<std::string()>& find);
  void check_local(const std::string& module, const GitSource& source) const;

  fs::path folder_;
  GitCache cache_;
  std::set<std::string> remote_modules_;
  std::set<GitSource> asked_;
  std::map<std::string, Error> failures_;
};

}  // namespace space::planner
