#include "tests/e2e/e2b/served.hpp"
#include "tests/kit/readme.hpp"

namespace space::test {
namespace {

// The first block installs the SDK, as `./dev test` has done.
enum Block { kStart = 1, kUpgrade = 2 };

// With no setting of the developer's own git.
Spawn in_example(Home& home) {
  fs::copy(source_folder() / "examples/interpreter-service", home.fleet());
  write_file(home.scratch() / "gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  home.environment()["GIT_CONFIG_GLOBAL"] = home.scratch() / "gitconfig";
  return home.command({});
}

TEST_CASE("the interpreter service's pull request replaces one template, keeps the pool and widens nothing") {
  Home home(Environment{{"SPACE_ACCEL", "none"}});
  Spawn shell = in_example(home);
  follow_readme(shell, kStart);

  shell.argv = {home.fleet() / "upgrade.sh", "0.9.0"};
  shell.env["PATH"] = build_folder().string() + ":/usr/bin:/bin";
  CHECK_THAT(run_checked(shell, 5min), contains("0 created, 1 updated, 1 replaced, 0 deleted"));

  CHECK_THAT(read_file(home.fleet() / "review.md"), contains("tabulate==0.9.0") && contains("template.interpreter"));
  const Json last = home.json({"history", "2"});
  CHECK(last["commit_subject"] == "Merge branch 'tabulate-0.9.0'");
  CHECK(last["dirty"] == false);
}

TEST_CASE("the interpreter service's build can be given a second host, and a private mirror") {
  Home home(Environment{{"SPACE_ACCEL", "none"},
                        {"SPACE_VAR_hosts", "[files.example.com, {host: packages.example.com, range: 10.1.0.0/16}]"}});
  in_example(home);

  CHECK_THAT(home.checked({"plan"}), contains("files.example.com") && contains("range: 10.1.0.0/16"));
}

TEST_CASE("slow: the interpreter service is upgraded under load, and no client is disturbed") {
  const auto root = root_of("e2b-interpreter");
  if (!root) return;
  World world;
  world.start_server("index",
                     {.argv = {"python3", e2b_script("wheel_index.py"), "11.0.0.2", "8443", world.certificate(),
                               "tabulate", "0.8.10", "0.9.0"},
                      .cwd = world.folder(),
                      .before_exec = shell_in(world.sites(), "").before_exec},
                     "ready");
  Home home(Environment{
      {"SPACE_VAR_index", "good.test:8443"}, {"SPACE_VAR_root", "{archive: ./root.tar}"}, {"no_proxy", "*"}});
  const Spawn shell = in_example(home);
  fs::copy_file(*root, home.fleet() / "root.tar");
  follow_readme(shell, kStart);

  const std::string told = follow_readme(shell, kUpgrade, fs::path(std::getenv(kNewPackages)) / "bin");

  CHECK_THAT(told, contains(" sandboxes ran 0.8.10 meanwhile.") &&
                       contains("The session from before has 0.8.10, and its answer is 42. A new sandbox has 0.9.0."));
  CHECK_THAT(home.checked({"drift"}), contains("No drift"));
}

}  // namespace
}  // namespace space::test
