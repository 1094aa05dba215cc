#include "tests/e2e/sources/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("a git module stays at its pinned commit until it is upgraded by name") {
  const SourcesHome home;
  const ModuleRepository first(home.scratch() / "first");
  const ModuleRepository second(home.scratch() / "second");
  const std::string pinned = first.commit(allowing("one.test"));
  second.commit(allowing("two.test"));
  const std::string both = "modules:\n" + git_module("a", first.path(), "main") +
                           git_module("b", "file://" + second.path().string(), "main");
  home.write_manifest(both);

  CHECK_THAT(home.refusal({"plan"}), contains("is not pinned in space.lock") && contains("run `space init`"));
  CHECK(home.lock().empty());
  CHECK_THAT(home.checked({"init"}), contains(fmt::format("Pinned {} at main to {}", first.path().string(), pinned)));
  CHECK_THAT(home.apply(both).out, contains("module.a.egress.web") && contains("one.test"));

  const std::string moved = first.commit(allowing("new-one.test"));
  second.commit(allowing("new-two.test"));
  CHECK(home.checked({"init"}) == "space.lock is up to date.\n");
  CHECK(home.json({"plan"})["has_changes"] == false);

  CHECK_THAT(home.refusal({"init", "--upgrade", "module.c"}), contains("nothing that is pinned is called"));
  CHECK_THAT(home.checked({"init", "--upgrade", "a"}), contains(fmt::format("from {} to {}", pinned, moved)));
  CHECK_THAT(home.checked({"plan"}), contains("new-one.test") && !contains("new-two.test"));
  home.checked({"init", "--upgrade"});
  CHECK_THAT(home.checked({"plan"}), contains("new-two.test"));

  home.write_manifest("variables: {token: {type: string}}\nmodules:\n" + git_module("a", first.path(), "main"));
  CHECK_THAT(home.space({"init"}).err, contains("no pin is dropped"));
  CHECK_THAT(home.checked({"init", "--var", "token=x"}), contains("Dropped file://"));
  CHECK_THAT(home.lock(), contains(moved) && !contains("second"));
}

TEST_CASE("nested git modules are pinned, and an upgrade drops what only the old commit used") {
  const SourcesHome home;
  const ModuleRepository inner(home.scratch() / "inner");
  const ModuleRepository outer(home.scratch() / "outer");
  inner.commit(allowing("inner.test"));
  inner.git({"tag", "v1"});
  inner.git({"tag", "v2"});
  const auto use_inner = [&](const std::string& ref) {
    outer.commit({{"module.yaml", "modules:\n" + git_module("inner", inner.path(), ref)}});
  };
  use_inner("v1");
  home.write_manifest("modules:\n" + git_module("a", "../scratch/outer", "main") +
                      git_module("b", "../scratch/outer", "main"));
  home.checked({"init"});
  const std::string lock = home.lock();
  CHECK_THAT(lock, contains("/inner v1 ") && contains("git ../scratch/outer main "));

  use_inner("v3");
  CHECK_THAT(home.refusal({"init", "--upgrade"}), contains(R"(no tag or branch "v3")") && contains("fleet.yaml:"));
  CHECK(home.lock() == lock);

  use_inner("v2");
  home.checked({"init", "--upgrade", "module.b"});
  CHECK_THAT(home.lock(), contains("/inner v2 ") && !contains("/inner v1 "));
  CHECK_THAT(home.checked({"validate"}), contains("2 resources"));
}

TEST_CASE("a fresh machine fetches the pinned commit from a server, new or old, and then needs no server") {
  const SourcesHome home;
  const ModuleRepository repository(home.scratch() / "modules");
  const GitServer server(home.scratch());
  repository.commit(allowing("pinned.test"));
  home.write_manifest("modules:\n" + git_module("a", server.url("open/modules"), "main") +
                      git_module("b", server.url("old/modules"), "main"));
  home.checked({"init"});
  const std::string lock = home.lock();
  repository.commit(allowing("moved.test"));
  fs::remove_all(home.cache());

  CHECK_THAT(home.checked({"plan"}), contains("pinned.test") && !contains("moved.test"));
  CHECK(home.lock() == lock);

  const std::string requests = server.requests();
  CHECK_THAT(home.checked({"plan"}), contains("pinned.test"));
  CHECK(server.requests() == requests);
}

TEST_CASE("the user's credential helper and ssh are used, and nothing prompts") {
  SourcesHome home;
  const ModuleRepository repository(home.scratch() / "modules");
  const GitServer server(home.scratch());
  const std::string commit = repository.commit(allowing("private.test"));
  home.write_manifest("modules:\n" + git_module("a", server.url("private/modules"), "main"));
  CHECK_THAT(home.refusal({"init"}), contains("terminal prompts disabled"));

  const std::string origin = server.url("");
  write_file(home.scratch() / "gitconfig",
             fmt::format("[url \"http://secret-token@{}\"]\ninsteadOf={}\n", origin.substr(7), origin));
  CHECK_THAT(home.refusal({"init"}), contains("127.0.0.1") && !contains("secret-token"));

  write_file(home.scratch() / "gitconfig",
             "[credential]\nhelper=\"!f() { echo username=ann; echo password=right-password; }; f\"\n");
  CHECK_THAT(home.checked({"init"}), contains(commit));

  // In place of ssh, which would run its last argument on the server.
  write_file(home.scratch() / "ssh", "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n", 0755);
  home.environment()["GIT_SSH_COMMAND"] = home.scratch() / "ssh";
  home.write_manifest("modules:\n" + git_module("a", "git@git.test:" + repository.path().string(), "main"));
  CHECK_THAT(home.checked({"init"}), contains("Pinned git@git.test:"));
}

TEST_CASE("processes share the cache, and a killed fetch ends its git and leaves no half of a module") {
  SourcesHome home;
  const ModuleRepository repository(home.scratch() / "modules");
  const GitServer server(home.scratch());
  const std::string commit = repository.commit(allowing("shared.test"));
  const std::string url = server.url("open/modules");
  home.write_manifest("modules:\n" + git_module("a", url, "main"));
  home.write("space.lock", fmt::format("version 1\ngit {} main {}\n", url, commit));

  write_file(home.scratch() / "gitconfig", fmt::format("[url \"{}\"]\ninsteadOf={}\n", server.url("stuck/x"), url));
  Started stuck = home.start({"validate"});
  wait_until("git is waiting", [&] { return server.requests().find("/stuck/") != std::string::npos; });
  const std::string children = read_file(fmt::format("/proc/{0}/task/{0}/children", stuck.process.pid()));
  const auto git = Process::adopt(identify_process(std::stoi(children)).value());
  stuck.process.kill();
  wait_until("git has ended", [&] { return !git->alive(); });
  fs::remove(home.scratch() / "gitconfig");

  const fs::path drafts = home.cache() / "space/git-v1/drafts";
  fs::last_write_time(drafts / list_folder(drafts).at(0), fs::file_time_type::clock::now() - 48h);
  std::array runs{home.start({"validate"}), home.start({"validate"}), home.start({"validate"})};
  for (Started& each : runs) CHECK_THAT(each.finish().out, contains("is valid: 1 resource"));
  CHECK(fs::is_empty(drafts));
}

}  // namespace
}  // namespace space::test
