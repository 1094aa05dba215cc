#pragma once

#include <future>
#include <optional>
#include <string>

#include "planner/history/git.hpp"
#include "planner/manifest/manifest.hpp"
#include "support/base/codec.hpp"

namespace space::planner {

// Where a plan comes from. It holds no path of the machine.
struct Origin {
  std::string commit;  // empty without git, outside a repository, and before the first commit
  // Whether a tracked file was changed, or an untracked one is YAML or is used by the fleet. Nothing if unknown.
  std::optional<bool> dirty;
  std::string commit_author;
  std::string subject;
  std::string folder;  // from the top of the repository, or only its name outside one
  std::string place;   // outside a repository, a digest of the folder's whole path
  SPACE_FIELDS(commit, dirty, commit_author, subject, folder, place)

  // "4f1c9e2", "4f1c9e2 (dirty)", or nothing.
  std::string commit_text() const;
};

std::string short_commit(const std::string& commit);

// The folder of a fleet, with the repository around it. Git is asked in the background, from construction on.
class Checkout {
 public:
  // `fleet` is its folder or its one file.
  explicit Checkout(const fs::path& fleet);

  // These two are canonical. Outside a repository they are the same.
  const fs::path& root() const { return root_; }
  const fs::path& folder() const { return folder_; }
  bool is_repository() const { return git_.has_value(); }

  Origin origin_of(const Manifest& manifest) const;
  // As Git::contains.
  std::optional<bool> contains(const std::string& commit, const std::string& ancestor) const;

 private:
  bool is_dirty(const GitStatus& status, const Manifest& manifest) const;

  fs::path folder_;
  fs::path root_;
  std::optional<Git> git_;
  std::shared_future<std::optional<GitCommit>> head_;
  std::shared_future<std::optional<GitStatus>> status_;
};

}  // namespace space::planner
