#include "tests/e2e/e2b/served.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/base/codec.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/debian_root.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

bool has_packages(const char* packages) {
  if (std::getenv(packages) != nullptr) return true;
  WARN("SKIPPED: " << packages << " is not set. `./dev test` installs E2B's packages, npm's if it finds Node 20");
  return false;
}

fs::path e2b_script(const std::string& name) { return source_folder() / "tests/e2e/e2b/scripts" / name; }

std::optional<fs::path> root_of(const std::string& module) {
  if (!has_packages(kOldPackages) || !has_packages(kNewPackages)) return std::nullopt;
  return debian_root_of(module);
}

Served::Served() {
  run_checked({.argv = {e2b_script("small_root.py"), home_.fleet() / "root.tar"}}, 5min);
  apply("e2b", "memory: 256MiB, max: 6, egress: '${{ egress.sites }}'");
}

Served::Served(const std::string& module, const fs::path& root) {
  fs::copy_file(root, home_.fleet() / "root.tar");
  apply(module, "");
}

void Served::apply(const std::string& module, const std::string& inputs) {
  home_.apply(fmt::format(R"(
    egress: {{sites: {{allow: [good.test, other.test]}}}}
    modules:
      shipped:
        source: builtin/{}
        inputs: {{from: {{archive: ./root.tar}}, warm: 1, env: {{POOL_WORD: "pool's"}}, {}}})",
                          module, inputs));
  client_ = from_json<Environment>(home_.json({"e2b", "env"}));
  // For the scripts that run `space` too.
  client_.insert({{"SPACE", build_folder() / "space"}, {"SPACE_HOME", home_.path()}, {"PATH", "/usr/bin:/bin"}});
}

void Served::start_server(Arguments flags) {
  flags.insert(flags.begin(), {"server", "--listen", "127.0.0.1:0", "--e2b-port", "0"});
  const Started server = home_.start(flags);
  wait_until("the server listens", [&] {
    if (!server.process.alive()) FAIL(server.err());
    return server.out().ends_with('\n');
  });
  client_["E2B_API_URL"] = client_["E2B_SANDBOX_URL"] = Json::parse(server.out())["e2b_url"].as_string();
}

void Served::check(const Arguments& argv) const {
  const Finished finished = run({.argv = argv, .env = client_, .inherit_env = false, .cwd = home_.fleet()}, 20min);
  INFO(argv.at(0) << "\n" << finished.out << finished.err);
  CHECK(finished.exit_code == 0);
}

void Served::check_python(const char* packages, const Arguments& scripts) const {
  Arguments argv{"env", "PYTHONPATH=" + e2b_script("").string(), fs::path(std::getenv(packages)) / "bin/python"};
  argv.insert(argv.end(), {"-B", "-m", "unittest", "-v"});
  argv.insert(argv.end(), scripts.begin(), scripts.end());
  check(argv);
}

}  // namespace space::test
