#include "tests/e2e/history/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kWithFile = R"(version: 1
fleet: test
templates: {tiny: {from: {builtin: busybox}, files: {/etc/motd: {source: ../shared/motd}}}}
sandboxes: {dev: {template: tiny, count: 2}}
)";

TEST_CASE("a saved plan applies from another checkout, once, and only with its files and on its installation") {
  const Home home(without_vms());
  const TestCheckout repository(home.fleet());
  home.write("ci/fleet.yaml", kWithFile);
  home.write("shared/motd", "hello");
  const std::string commit = repository.commit("First");
  const fs::path plan = home.scratch() / "fleet.plan";
  home.checked({"plan", home.fleet() / "ci", "--out", plan});
  CHECK_THAT(read_file(plan), contains("\"shared/motd\"") && !contains(home.fleet().parent_path()));

  const Home stranger(without_vms());
  CHECK_THAT(refusal(stranger, {"apply", "-C", home.fleet(), plan}), contains("made on another installation"));
  CHECK(sql(stranger.database_url(), "SELECT 1 FROM space.fleets").empty());

  const TestCheckout other = repository.clone(home.scratch() / "other");
  write_file(other.path() / "ci/fleet.yaml", "not: [a manifest");
  other.commit("Break it");
  const Arguments apply{"apply", "-C", other.path() / "ci", plan};
  write_file(other.path() / "shared/motd", "other");
  CHECK_THAT(refusal(home, apply), contains("shared/motd, which has changed since"));
  fs::remove(other.path() / "shared/motd");
  CHECK_THAT(refusal(home, apply), contains("shared/motd, which is missing here"));
  other.git({"checkout", "--", "shared"});

  CHECK_THAT(home.checked(apply), contains("3 created"));
  CHECK(home.json({"plan", "ci"})["has_changes"] == false);
  const Json revision = home.json({"history", "-C", "ci", "1"});
  CHECK(revision["commit"] == commit);
  CHECK(revision["folder"] == "ci");
  CHECK(revision["saved_plan"] == true);
  CHECK_THAT(refusal(home, apply), contains("against revision 0 of fleet test, which is now at revision 1"));

  stranger.apply(fleet_of(1));
  home.checked({"plan", "ci", "--destroy", "--out", plan});
  CHECK_THAT(refusal(stranger, {"apply", plan}), contains("made on another installation"));
  CHECK_THAT(home.checked({"apply", plan}), contains("Destroy complete"));
}

TEST_CASE("a saved plan is refused when damaged, with flags that would change it, or once the node differs") {
  const Home home(without_vms());
  home.apply(fleet_of(1));
  home.write_manifest(fleet_of(2));
  home.checked({"plan", "--out", "fleet.plan"});
  const std::string bytes = read_file(home.fleet() / "fleet.plan");
  const auto refusal_of = [&](const std::string& content) {
    write_file(home.scratch() / "bad", content);
    return refusal(home, {"apply", home.scratch() / "bad"});
  };
  for (const std::string& damaged :
       {std::string(), bytes.substr(0, 5), bytes.substr(0, bytes.size() / 2),
        std::string(bytes).replace(bytes.find("128MiB"), 3, "256"), Json::parse(bytes).dump_indented()}) {
    CHECK_THAT(refusal_of(damaged), contains("truncated or edited"));
  }
  CHECK_THAT(refusal_of(std::string(bytes).replace(bytes.find('1'), 1, "2")), contains("a newer release"));
  CHECK_THAT(refusal_of(home.checked({"plan", "--format", "json"})), contains("not a saved plan"));
  for (const std::string flag : {"--target=sandbox.dev", "--replace=sandbox.dev", "--restore=sandbox.dev",
                                 "--no-refresh", "--destroy", "--var=size=1"}) {
    CHECK_THAT(refusal(home, {"apply", "fleet.plan", flag}), contains("saved plan"));
  }
  CHECK_THAT(refusal(home, {"plan", "--out", "fleet.yaml"}), contains("could be taken for a manifest"));
  CHECK_THAT(refusal(home, {"plan", "fleet.plan"}), contains("is a saved plan, not a manifest"));

  // To a refresh, this is a node that has lost the sandbox.
  sql(home.database_url(), "UPDATE space.resources SET id = 'sandbox-lost00000000' WHERE address = 'sandbox.dev[0]'");
  CHECK_THAT(refusal(home, {"apply", "fleet.plan"}), contains("it would now create sandbox.dev[0]"));
  CHECK(outcomes(home).size() == 1);
}

TEST_CASE("a revert of a change that was never applied spends the plan for that change") {
  const Home home(without_vms());
  const TestCheckout repository(home.fleet());
  const fs::path plan = home.scratch() / "fleet.plan";
  const auto commit = [&](int sandboxes) {
    home.write_manifest(fleet_of(sandboxes));
    return repository.commit("Resize");
  };
  const std::string first = commit(1);
  home.checked({"apply", "--auto-approve"});
  const std::string reverted = commit(2);
  home.checked({"plan", "--out", plan});

  commit(1);
  home.checked({"apply", "--auto-approve"});

  // Old jobs run again.
  repository.git({"checkout", "-q", first});
  home.checked({"apply", "--auto-approve"});
  repository.git({"checkout", "-q", reverted});
  CHECK(home.space({"plan", "--fail-on", "behind"}).exit_code == 3);
  CHECK_THAT(refusal(home, {"apply", plan}), contains("wants the fleet as it is has been applied since"));
  CHECK(outcomes(home).size() == 1);

  repository.git({"checkout", "-q", "main"});
  commit(2);
  home.checked({"plan", "--out", plan});
  CHECK_THAT(home.checked({"apply", plan}), contains("1 created"));
}

TEST_CASE("a saved plan holds no secret, and takes only the same one again") {
  Home home(without_vms());
  home.write_manifest(R"(
    variables: {token: {type: string, sensitive: true}}
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes: {dev: {template: tiny, env: {TOKEN: "${{ var.token }}"}}})");
  const auto save = [&](const std::string& token) {
    CHECK_THAT(home.checked({"plan", "--var", "token=" + token, "--out", "fleet.plan"}), !contains("hunter"));
    CHECK_THAT(read_file(home.fleet() / "fleet.plan"), !contains("hunter"));
  };
  save("hunter1");
  CHECK_THAT(refusal(home, {"apply", "fleet.plan"}), contains("SPACE_VAR_token"));
  CHECK_THAT(refusal(home, {"apply", "fleet.plan", "--var", "token=hunter9"}),
             contains("differs") && !contains("hunter"));
  {
    OnTerminal apply(home, {"apply", "fleet.plan"});
    apply.expect("The sensitive variable token:");
    apply.type("hunter1\n");
    CHECK(apply.finish() == 0);
    CHECK_THAT(apply.screen(), !contains("hunter"));
  }
  save("hunter2");
  write_file(home.scratch() / "values", "token: hunter2\n");
  home.checked({"apply", "fleet.plan", "--var-file", home.scratch() / "values"});
  save("hunter3");
  home.environment()["SPACE_VAR_token"] = "hunter3";
  home.checked({"apply", "fleet.plan"});

  CHECK(planned_changes(home).empty());
  for (const std::string& row : sql(home.database_url(), "SELECT revisions::text FROM space.revisions")) {
    CHECK_THAT(row, contains("(sensitive)") && !contains("hunter"));
  }
  CHECK_THAT(home.checked({"history", "1", "3"}), contains("a sensitive value changed"));
}

TEST_CASE("a saved plan finds a git module's files in the cache, and its own outside any repository") {
  Home home(without_vms());
  home.environment()["XDG_CACHE_HOME"] = home.scratch() / "cache";
  const TestCheckout module(home.scratch() / "module");
  write_file(module.path() / "motd", "hello");
  write_file(module.path() / "module.yaml",
             "templates: {tiny: {from: {builtin: busybox}, files: {/etc/motd: {source: ./motd}}}}\n");
  module.commit("First");
  home.write("ci/note", "own");
  home.write("ci/fleet.yaml",
             "version: 1\nfleet: test\nmodules: {base: {ref: main, git: " + module.path().string() +
                 "}}\ntemplates: {own: {from: {builtin: busybox}, files: {/note: {source: ./note}}}}\n");
  home.checked({"init", "-C", "ci"});
  home.checked({"plan", "ci", "--out", "fleet.plan"});
  CHECK_THAT(read_file(home.fleet() / "fleet.plan"), !contains(home.scratch() / "cache"));

  fs::rename(home.scratch() / "cache", home.scratch() / "moved");
  home.environment()["XDG_CACHE_HOME"] = home.scratch() / "moved";
  CHECK_THAT(home.checked({"apply", "fleet.plan"}), contains("2 created"));
}

}  // namespace
}  // namespace space::test
