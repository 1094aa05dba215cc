#include "tests/e2e/history/fixtures.hpp"

namespace space::test {
namespace {

Lines notices_in(const Home& home, const fs::path& fleet) {
  const Json plan = home.json({"plan", fleet});
  Lines codes;
  for (const Json& notice : plan["notices"].items()) codes.push_back(notice["code"].as_string());
  return codes;
}

TEST_CASE("history lists, shows and compares revisions, and fleet ls names folders and commits") {
  const Home home(without_vms());
  const TestCheckout repository(home.fleet());
  home.write_manifest(fleet_of(2));
  const std::string commit = repository.commit("Two sandboxes");
  CHECK(home.json({"history"}) == Json::array());
  CHECK(home.json({"fleet", "ls"}) == Json::array());
  home.checked({"apply", "--auto-approve"});
  home.apply(fleet_of(4));
  home.apply(fleet_of(3));

  const Json first = home.json({"history", "1"});
  CHECK(first["commit"] == commit);
  CHECK(first["dirty"] == false);
  CHECK(first["plan"]["changes"].items().size() == 3);
  CHECK_THAT(first["author"].as_string(), contains("@"));
  CHECK(first["started_at"].as_string() <= first["finished_at"].as_string());
  CHECK_THAT(home.checked({"history"}), contains(commit.substr(0, 7) + " (dirty)  complete  1 delete"));
  CHECK_THAT(home.checked({"history", "1"}),
             contains("Two sandboxes, by Ann <ann@example.com>") && contains("template.tiny will be created"));

  CHECK_THAT(home.checked({"history", "1", "3"}), contains("+ sandbox.dev[2]") && !contains("dev[3]"));
  const Json back = home.json({"history", "3", "1"})["changes"];
  REQUIRE(back.items().size() == 1);
  CHECK(back.items()[0]["action"] == "delete");
  CHECK_THAT(refusal(home, {"history", "1", "9"}), contains("has no revision 9"));

  CHECK(home.json({"history", "-C", home.scratch(), "--fleet", "test"}).items().size() == 3);
  const Json fleet = home.json({"fleet", "ls"}).items().at(0);
  CHECK(fleet["folder"] == ".");
  CHECK(fleet["commit"] == commit);
  CHECK(fleet["resources"] == 4);
  CHECK_THAT(home.checked({"fleet", "ls"}), contains(commit.substr(0, 7)));
}

TEST_CASE("a plan says first that it creates a fleet, comes from another folder, or is behind") {
  const Home home(without_vms());
  const TestCheckout repository(home.fleet());
  const auto commit = [&](int sandboxes) {
    home.write("ci/fleet.yaml", "version: 1\nfleet: test\n" + fleet_of(sandboxes));
    return repository.commit("Resize");
  };
  const std::string old = commit(2);
  commit(1);
  CHECK(notices_in(home, "ci") == Lines{"new_fleet"});
  home.checked({"apply", "ci", "--auto-approve"});
  commit(3);
  const TestCheckout other = repository.clone(home.scratch() / "other");
  CHECK(notices_in(home, other.path() / "ci").empty());

  fs::copy(home.fleet() / "ci", home.fleet() / "copy");
  CHECK(notices_in(home, "copy") == Lines{"other_folder"});
  fs::copy(home.fleet() / "ci", home.scratch() / "ci");
  CHECK(notices_in(home, home.scratch() / "ci") == Lines{"other_folder", "maybe_behind"});

  other.git({"checkout", "--quiet", old});
  const TestCheckout shallow = repository.clone(home.scratch() / "shallow", {"--depth=1"});
  for (const auto& [checkout, words] :
       {std::pair{&other, "is behind the last applied commit"}, {&shallow, "is shallow"}}) {
    const Finished gated = home.space({"plan", checkout->path() / "ci", "--fail-on", "behind"});
    CHECK(gated.exit_code == 3);
    CHECK(gated.out.find(words) < gated.out.find("will be"));
  }
}

TEST_CASE("git revert and --restore bring a destroyed sandbox back with its disk") {
  const Home home;
  const TestCheckout repository(home.fleet());
  for (const int sandboxes : {1, 0}) {
    home.write_manifest(fleet_of(sandboxes));
    repository.commit("Resize");
    home.checked({"apply", "--auto-approve"});
    if (sandboxes == 1) REQUIRE(home.exec("sandbox.dev[0]", "echo precious > /note").exit_code == 0);
  }

  repository.git({"revert", "--no-edit", "HEAD"});
  CHECK_THAT(home.checked({"plan", "--fail-on", "behind"}), contains("--restore"));
  home.checked({"plan", "--restore", "sandbox.dev[0]", "--out", "undo.plan"});
  home.checked({"apply", "undo.plan"});

  CHECK(home.exec("sandbox.dev[0]", "cat /note").out == "precious\n");
  CHECK_THAT(home.checked({"history", "3"}), contains("Revert"));
}

}  // namespace
}  // namespace space::test
