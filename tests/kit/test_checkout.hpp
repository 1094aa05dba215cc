#pragma once

#include <string>
#include <vector>

#include "support/base/files.hpp"

namespace space::test {

// A folder in which a test runs the real git, with none of the developer's settings.
class TestCheckout {
 public:
  // Makes it a repository on the branch main, unless it is one.
  explicit TestCheckout(fs::path folder);

  const fs::path& path() const { return folder_; }
  // Returns its stdout, trimmed. Throws if it fails.
  std::string git(const std::vector<std::string>& arguments) const;
  // Commits all that is there, and returns the commit.
  std::string commit(const std::string& subject) const;
  TestCheckout clone(const fs::path& folder, const std::vector<std::string>& options = {}) const;

 private:
  fs::path folder_;
};

}  // namespace space::test
