#include "tests/kit/test_checkout.hpp"

#include "support/base/process.hpp"
#include "support/base/text.hpp"

namespace space::test {

TestCheckout::TestCheckout(fs::path folder) : folder_(std::move(folder)) {
  make_folders(folder_);
  if (!fs::exists(folder_ / ".git")) git({"init", "--quiet", "--initial-branch=main"});
}

std::string TestCheckout::git(const std::vector<std::string>& arguments) const {
  Spawn spawn{.argv = {"git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com"},
              .env = {{"GIT_CONFIG_NOSYSTEM", "1"}, {"PATH", "/usr/bin:/bin"}},
              .inherit_env = false,
              .cwd = folder_};
  spawn.argv.insert(spawn.argv.end(), arguments.begin(), arguments.end());
  return std::string(trim(run_checked(spawn, 3min)));
}

std::string TestCheckout::commit(const std::string& subject) const {
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--message", subject});
  return git({"rev-parse", "HEAD"});
}

TestCheckout TestCheckout::clone(const fs::path& folder, const std::vector<std::string>& options) const {
  std::vector<std::string> arguments{"clone", "--quiet", "file://" + folder_.string(), folder};
  arguments.insert(arguments.end(), options.begin(), options.end());
  git(arguments);
  return TestCheckout(folder);
}

}  // namespace space::test
