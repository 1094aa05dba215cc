#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::test {

// A real git repository on the branch main, which the user's own configuration does not touch.
class ModuleRepository {
 public:
  explicit ModuleRepository(fs::path folder, const std::string& object_format = "sha1") : folder_(std::move(folder)) {
    make_folders(folder_, 0755);
    git({"init", "-q", "-b", "main", "--object-format=" + object_format});
  }

  const fs::path& path() const { return folder_; }

  std::string git(std::vector<std::string> arguments, std::string_view input = {}) const {
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com"});
    const Spawn spawn{.argv = std::move(arguments), .env = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}, .cwd = folder_};
    return std::string(trim(run_checked(spawn, 120s, input)));
  }

  // Writes the files, commits all that the folder holds, and returns the commit.
  std::string commit(const std::map<std::string, std::string>& files = {}) const {
    for (const auto& [name, text] : files) {
      make_folders((folder_ / name).parent_path(), 0755);
      write_file(folder_ / name, text, 0644);
    }
    git({"add", "-A"});
    git({"commit", "-q", "--allow-empty", "-m", "Change"});
    return git({"rev-parse", "HEAD"});
  }

 private:
  fs::path folder_;
};

}  // namespace space::test
