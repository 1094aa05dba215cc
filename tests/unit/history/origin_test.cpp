#include "planner/history/origin.hpp"

#include <unistd.h>

#include <cstdlib>

#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/test_checkout.hpp"

namespace space::test {
namespace {

planner::Origin origin_of(const fs::path& fleet, const planner::Manifest& manifest = {}) {
  return planner::Checkout(fleet).origin_of(manifest);
}

TEST_CASE("an origin has the commit and the folder within the repository, also when detached") {
  const TemporaryFolder root;
  const TestCheckout repository(root.path());
  const fs::path fleet = root.path() / "fleets/ci";
  make_folders(fleet);
  write_file(fleet / "fleet.yaml", "a");
  CHECK(to_json(origin_of(fleet)) == to_json(planner::Origin{.folder = "fleets/ci"}));

  const std::string first = repository.commit("Add \x1b[2Jci");
  repository.commit("Later");
  repository.git({"checkout", "--quiet", "--detach", first});
  const planner::Origin expected{first, false, "Ann <ann@example.com>", "Add \\x1b[2Jci", "fleets/ci"};
  CHECK(to_json(origin_of(fleet)) == to_json(expected));
  CHECK(to_json(origin_of(fleet / "fleet.yaml")) == to_json(expected));

  repository.git({"worktree", "add", "--quiet", "--detach", "linked", first});
  CHECK(to_json(origin_of(root.path() / "linked/fleets/ci")) == to_json(expected));
}

TEST_CASE("a checkout is dirty only by files that can change a fleet") {
  const TemporaryFolder root;
  const TestCheckout repository(fs::canonical(root.path()));
  write_file(root.path() / "motd", "a");
  repository.commit("First");

  write_file(root.path() / "plan.md", "a");
  CHECK(origin_of(root.path()).dirty == false);
  const planner::Manifest uses_it{.resources = {{.uploads = {{.file = repository.path() / "plan.md"}}}}};
  CHECK(origin_of(root.path(), uses_it).dirty == true);

  write_file(root.path() / "more.yaml", "a");
  CHECK(origin_of(root.path()).dirty == true);
  repository.commit("Second");
  write_file(root.path() / "motd", "bb");
  CHECK(origin_of(root.path()).dirty == true);
}

TEST_CASE("outside a repository, or without git, an origin has no commit and no path of the machine") {
  const TemporaryFolder root;
  for (const char* name : {"a/ci", "b/ci"}) make_folders(root.path() / name);
  const planner::Origin outside = origin_of(root.path() / "a/ci");
  CHECK(outside.folder == "ci");
  CHECK(outside.place != origin_of(root.path() / "b/ci").place);
  CHECK_THAT(to_json(outside).dump(), !contains(root.path()));

  TestCheckout(root.path()).commit("First");
  const std::string path = std::getenv("PATH");
  const Undo restore([&] { setenv("PATH", path.c_str(), 1); });
  setenv("PATH", root.path().c_str(), 1);
  CHECK(to_json(origin_of(root.path() / "a/ci")) == to_json(planner::Origin{.folder = "a/ci"}));
}

TEST_CASE("git runs nothing that the repository's configuration names, whoever owns it") {
  const TemporaryFolder root;
  const TestCheckout repository(root.path() / "repository");
  write_file(repository.path() / ".gitattributes", "a filter=one\nb filter=two.dots\n");
  for (const char* name : {"a", "b"}) write_file(repository.path() / name, "1");
  const std::string commit = repository.commit("First");
  const fs::path program = root.path() / "program";
  const fs::path trace = root.path() / "ran";
  write_file(program, "#!/bin/sh\ntouch " + trace.string() + "\n", 0755);
  fs::copy_file(program, repository.path() / ".git/hooks/post-index-change");
  for (const char* key : {"core.fsmonitor", "filter.one.clean", "filter.two.dots.process", "core.pager"}) {
    repository.git({"config", key, program});
  }
  repository.git({"config", "filter.one.required", "true"});
  // With the size unchanged, git must read them.
  for (const char* name : {"a", "b"}) write_file(repository.path() / name, "2");

  CHECK(origin_of(repository.path()).dirty == true);
  repository.git({"config", "filter.a=b.clean", program});
  CHECK(origin_of(repository.path()).dirty == std::nullopt);

  repository.git({"config", "remote.origin.url", "ext::" + program.string()});
  repository.git({"config", "remote.origin.promisor", "true"});
  repository.git({"config", "protocol.ext.allow", "always"});
  CHECK(planner::Git(repository.path()).contains(commit, std::string(40, 'a')) == false);

  if (geteuid() == 0) {
    for (const char* name : {".", ".git"}) REQUIRE(chown((repository.path() / name).c_str(), 65534, 65534) == 0);
  }
  CHECK(origin_of(repository.path()).commit == commit);
  CHECK_FALSE(fs::exists(trace));
}

TEST_CASE("a whole clone knows whether it contains a commit, and a shallow one may not") {
  const TemporaryFolder root;
  const TestCheckout repository(root.path() / "whole");
  const std::string first = repository.commit("First");
  const std::string second = repository.commit("Second");
  const std::string third = repository.commit("Third");
  const planner::Git whole(repository.path());
  CHECK(whole.contains(third, first) == true);
  CHECK(whole.contains(first, third) == false);
  CHECK(whole.contains(third, "--all") == std::nullopt);

  const planner::Git shallow(repository.clone(root.path() / "shallow", {"--depth=2"}).path());
  CHECK(shallow.contains(third, second) == true);
  CHECK(shallow.contains(second, third) == false);
  CHECK(shallow.contains(third, first) == std::nullopt);
}

}  // namespace
}  // namespace space::test
