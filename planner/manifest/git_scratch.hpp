#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/base/deadline.hpp"
#include "support/base/files.hpp"
#include "support/base/units.hpp"

namespace space::planner {

constexpr Bytes kLargestGitDownload = Bytes::mib(512);
constexpr auto kGitTimeLimit = 5min;

enum class GitReach { kNetwork, kNetworkAndThisMachine };

// Runs the git program on an empty repository of its own, which it removes afterwards. Git has the user's
// configuration, for credential helpers and ssh, but no terminal and no hook. All its runs share one time limit.
class GitScratch {
 public:
  GitScratch(const fs::path& parent, GitReach reach, std::string_view object_format = "sha1");

  const fs::path& folder() const { return folder_.path(); }
  // Returns the file that holds its output, until the next run. Throws "git_failed", "too_large" or "timeout".
  fs::path run(const std::vector<std::string>& arguments, std::string_view input = {},
               Bytes largest_file = kLargestGitDownload) const;

 private:
  TemporaryFolder folder_;
  GitReach reach_;
  Deadline deadline_{kGitTimeLimit};
};

}  // namespace space::planner
