#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"

namespace space::planner {

// The top of the git repository that holds a folder, found without git.
std::optional<fs::path> repository_of(const fs::path& folder);

struct GitCommit {
  std::string id;
  std::string author;  // these two are printable
  std::string subject;
};

struct GitStatus {
  bool modified = false;               // a tracked file differs from the commit
  std::vector<std::string> untracked;  // from the top, sorted, without what git ignores
};

// Asks the git program about a checkout that may be hostile, or another user's. Nothing that its configuration names
// is run, and nothing is written or fetched. An answer is nothing if git is missing, fails or takes over 20 s.
class Git {
 public:
  explicit Git(fs::path root) : root_(std::move(root)) {}

  std::optional<GitCommit> head() const;
  std::optional<GitStatus> status() const;
  // Whether `ancestor` is in the history of `commit`. A shallow clone may not know.
  std::optional<bool> contains(const std::string& commit, const std::string& ancestor) const;

 private:
  // The exit code is -1 if git did not run to its end.
  Finished run(const std::vector<std::string>& arguments) const;

  fs::path root_;
};

}  // namespace space::planner
