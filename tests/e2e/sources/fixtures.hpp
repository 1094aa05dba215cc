#pragma once

#include <fmt/core.h>

#include <string>

#include "tests/e2e/harness/home.hpp"
#include "tests/e2e/harness/test_registry.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/module_repository.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

// A home with a cache and logins of its own. Unless `environment` says otherwise, it boots nothing.
struct SourcesHome : Home {
  explicit SourcesHome(Environment environment = {{"SPACE_ACCEL", "none"}}) : Home(std::move(environment)) {
    this->environment().insert({{"XDG_CACHE_HOME", cache()},
                                {"GIT_CONFIG_GLOBAL", scratch() / "gitconfig"},
                                {"GIT_ASKPASS", ""},
                                {"DOCKER_CONFIG", scratch()},
                                {"no_proxy", "*"}});
  }

  fs::path cache() const { return scratch() / "cache"; }
  std::string lock() const { return read_file_if_present(fleet() / "space.lock").value_or(""); }
  // The stderr of a command that must exit with 1.
  std::string refusal(const Arguments& arguments) const {
    const Finished finished = space(arguments);
    INFO(finished.out << finished.err);
    CHECK(finished.exit_code == 1);
    return finished.out + finished.err;
  }
};

// git_server.py, on the repositories in a folder.
class GitServer {
 public:
  explicit GitServer(const fs::path& folder)
      : log_(folder / "git-server.log"),
        service_({"python3", source_folder() / "tests/e2e/sources/git_server.py", folder}, log_),
        port_(wait_for_text(log_, "port ", '\n')) {}

  std::string url(const std::string& path) const { return fmt::format("http://127.0.0.1:{}/{}", port_, path); }
  std::string requests() const { return read_file(log_); }

 private:
  fs::path log_;
  Service service_;
  std::string port_;
};

// The files of a module with one policy, which allows `host`.
inline std::map<std::string, std::string> allowing(const std::string& host) {
  return {{"module.yaml", fmt::format("egress: {{web: {{allow: [{}]}}}}\n", host)}};
}

inline std::string git_module(const std::string& name, const std::string& url, const std::string& ref) {
  return fmt::format("  {}: {{git: \"{}\", ref: \"{}\"}}\n", name, url, ref);
}

}  // namespace space::test
