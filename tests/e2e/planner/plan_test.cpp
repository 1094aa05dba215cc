#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFirst = R"(
  templates: {tiny: {from: {builtin: busybox}}}
  egress: {web: {allow: [a.example.com]}}
  pools: {agents: {template: tiny, warm: 2}}
  sandboxes:
    dev: {template: tiny, egress: web, env: {NOTE: "'); DROP TABLE space.resources; -- \\ \" é"}}
    scratch: {template: tiny}
)";
constexpr std::string_view kSecond = R"(
  templates: {tiny: {from: {builtin: busybox}}}
  pools: {agents: {template: tiny, warm: 2}}
  sandboxes:
    dev: {template: tiny, state: paused}
    scratch: {template: tiny, disk: 16GiB}
    extra: {template: tiny}
)";

TEST_CASE("a fleet is created, changed and destroyed, and a plan after each apply is empty") {
  const Home home(without_vms());
  home.write_manifest(kFirst);
  CHECK(home.space({"plan", "--detailed-exitcode"}).exit_code == 2);

  const Finished first = home.apply(kFirst);
  CHECK_THAT(first.out, contains("Apply complete: 5 created, 0 updated, 0 replaced, 0 deleted. This is revision 1."));
  CHECK_THAT(first.err, contains("sandbox.dev: creating\n") && contains("sandbox.dev: created in "));
  CHECK_THAT(first.out + first.err, !contains("\x1b"));
  CHECK_THAT(home.checked({"plan", "--detailed-exitcode"}), contains("No changes."));
  const Json dev = home.sandbox("sandbox.dev");
  const Json scratch = home.sandbox("sandbox.scratch");

  home.write_manifest(kSecond);
  CHECK(planned_changes(home) ==
        Lines{"delete egress.web", "update sandbox.dev", "create sandbox.extra", "replace sandbox.scratch"});
  CHECK_THAT(home.checked({"plan"}), contains("disk: 4GiB -> 16GiB    # forces replacement"));
  CHECK(home.checked({"plan", "--format", "json"}) == home.checked({"plan", "--format", "json"}));
  CHECK(home.json({"plan"})["summary"] == home.json({"plan", "--no-refresh"})["summary"]);
  CHECK(home.json({"drift"})["findings"].items().at(0)["type"] == "manifest");
  CHECK(home.space({"drift"}).exit_code == 2);

  home.apply(kSecond);
  CHECK(home.sandbox("sandbox.dev")["id"] == dev["id"]);
  CHECK(home.sandbox("sandbox.dev")["state"] == "paused");
  CHECK(home.sandbox("sandbox.scratch")["id"] != scratch["id"]);
  CHECK_THAT(home.checked({"drift"}), contains("No drift."));
  CHECK_THAT(home.apply(kSecond).out, contains("at revision 2") && contains("No changes."));

  home.write_manifest("sandboxes: {dev: {template: unknown, colour: 7}}");
  CHECK(home.json({"plan", "--destroy"})["summary"]["delete"] == 5);
  CHECK_THAT(home.checked({"destroy", "--auto-approve"}), contains("5 deleted"));
  CHECK(home.json({"ls"}) == Json::array());
  CHECK(home.json({"plan", "--destroy"})["warnings"] == Json::array());
}

TEST_CASE("plan and drift write nothing, and apply refuses without a terminal") {
  const Home home;
  home.write_manifest(fleet_of(1));

  CHECK_THAT(home.checked({"plan"}), contains("Fleet test (new), on the embedded stack in " + home.path().string()) &&
                                         contains("emulation is no security boundary"));
  CHECK(home.space({"drift"}).exit_code == 2);
  CHECK(home.json({"ls"}) == Json::array());
  for (const char* command : {"apply", "destroy"}) {
    const Finished refused = home.space({command}, "yes\n");
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.err, contains("--auto-approve"));
  }

  CHECK(sql(home.database_url(), "SELECT nspname FROM pg_namespace WHERE nspname = 'space'").empty());
  CHECK(!fs::exists(home.agent_data()));
}

TEST_CASE("ls and show give what is recorded and what the node sees") {
  const Home home(without_vms());
  home.apply(kFirst);
  const Json dev = home.sandbox("sandbox.dev");

  CHECK(dev["state"] == "running");
  CHECK(dev["node"] == "local");
  CHECK(home.json({"ls"}).items().size() == 2);
  CHECK(home.json({"ls", "--all"}).items().size() == 4);
  CHECK_THAT(home.checked({"ls"}), contains("ADDRESS") && contains(dev["id"].as_string()));
  CHECK(home.json({"show", "pool.agents"})["ready"] == 2);
  CHECK(home.json({"show", dev["id"].as_string()})["attributes"]["env"]["NOTE"] ==
        "'); DROP TABLE space.resources; -- \\ \" é");
  CHECK(home.json({"show"})["resources"].items().size() == 5);
  CHECK_THAT(home.checked({"show"}), contains("pool.agents: ok\n") && contains("ready: 2"));

  CHECK_THAT(home.space({"logs", "sandbox.deev"}).err, contains("did you mean sandbox.dev?"));
  CHECK_THAT(home.space({"logs", "pool.agents"}).err, contains("pool.agents is not a sandbox"));
  CHECK_THAT(home.space({"logs", "-C", home.scratch(), "sandbox-000000000000"}).err,
             contains("no sandbox with the id"));
}

TEST_CASE("graph prints DOT and Mermaid with no database") {
  const Home home;
  home.write_manifest(kFirst);

  CHECK_THAT(home.checked({"graph"}), contains("digraph \"test\" {") && contains(R"("sandbox.dev" -> "egress.web";)"));
  CHECK_THAT(home.checked({"graph", "--format", "mermaid"}), contains("n2[\"sandbox.dev\"]") && contains("n2 --> n0"));
  CHECK(!fs::exists(home.path()));
}

TEST_CASE("on a terminal apply asks first, and draws its progress in place") {
  const Home home(without_vms());
  home.write_manifest(fleet_of(2));

  OnTerminal declined(home, {"apply"});
  declined.expect("Only \"yes\" goes on");
  declined.type("y\n");
  CHECK(declined.finish() == 1);
  CHECK(home.json({"plan"})["revision"] == 0);

  OnTerminal approved(home, {"apply"});
  approved.expect("Only \"yes\" goes on");
  CHECK_THAT(approved.screen(), contains("\x1b[32m  +\x1b[0m"));
  {
    const FrozenAgent frozen(home.agent_pid());
    approved.type("yes\n");
    approved.expect("0 of 3 steps done, 1 running");
    approved.expect("\x1b[2A\x1b[J");
  }
  CHECK(approved.finish() == 0);
  CHECK_THAT(approved.screen(), contains("Apply complete: 3 created"));
}

}  // namespace
}  // namespace space::test
