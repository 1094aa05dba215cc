#include "tests/e2e/planner/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("state rm leaves a stray, which import adopts again") {
  const Home home(without_vms());
  home.apply(fleet_of(2));
  const std::string id = home.sandbox("sandbox.dev[1]")["id"].as_string();
  CHECK(home.checked({"state", "list", "sandbox.dev"}) == "sandbox.dev[0]\nsandbox.dev[1]\n");
  CHECK(home.json({"state", "show", "sandbox.dev[1]"})["id"] == id);
  CHECK_THAT(refusal_of(home, {"state", "rm", "sandbox.dev[0]", "sandbox.none"}), contains("matches nothing"));
  CHECK_THAT(home.checked({"state", "rm", "--dry-run", "*"}), contains("Would remove template.tiny"));

  CHECK_THAT(home.checked({"state", "rm", "sandbox.dev[1]"}), contains("This is revision 2."));

  CHECK(home.checked({"state", "list"}) == "sandbox.dev[0]\ntemplate.tiny\n");
  CHECK_THAT(home.space({"drift"}).out, contains(id));
  CHECK_THAT(home.checked({"plan"}), contains("`space import` adopts it"));
  CHECK_THAT(refusal_of(home, {"import", "sandbox.dev[0]", id}), contains("state already has sandbox.dev[0]"));
  CHECK_THAT(home.checked({"import", "sandbox.dev[1]", id}), contains("This is revision 3."));
  check_in_step(home);

  home.write_manifest(fleet_of(3));
  OnTerminal apply(home, {"apply"});
  apply.expect("Only \"yes\" goes on");
  CHECK_THAT(refusal_of(home, {"state", "rm", "sandbox.dev"}), contains("is locked by"));
}

TEST_CASE("outputs are those of the last apply, and a sensitive one needs a flag and its value") {
  const Home home(without_vms());
  home.write_manifest(R"(
    variables: {token: {type: string, sensitive: true}}
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes: {dev: {template: tiny, env: {TOKEN: "${{ var.token }}"}}}
    outputs:
      name: ${{ sandbox.dev.name }}
      sum: ${{ 1 + 2 }}
      header: {value: "Bearer ${{ var.token }}", sensitive: true}
  )");
  CHECK_THAT(refusal_of(home, {"output", "name"}), contains("has no output name"));
  home.checked({"apply", "--auto-approve", "--var", "token=hunter2"});

  CHECK(home.checked({"output"}) == "header = (sensitive)\nname = \"dev\"\nsum = 3\n");
  CHECK(home.checked({"output", "name"}) == "dev\n");
  CHECK(home.checked({"output", "name", "--raw"}) == "dev");
  CHECK(home.json({"output"})["sum"].dump() == R"({"sensitive":false,"value":3})");
  CHECK_THAT(refusal_of(home, {"output", "header", "--raw"}), contains("--show-sensitive"));
  CHECK_THAT(refusal_of(home, {"output", "--show-sensitive"}), contains("token has no value"));
  CHECK_THAT(refusal_of(home, {"output", "--show-sensitive", "--var", "token=other"}), contains("is not the one"));
  CHECK(home.checked({"output", "header", "--raw", "--show-sensitive", "--var", "token=hunter2"}) == "Bearer hunter2");

  CHECK_THAT(home.checked({"show"}), contains("(sensitive)") && !contains("token:"));
  CHECK(home.json({"show", "sandbox.dev"})["attributes"]["env"]["TOKEN"] == "(sensitive)");
  for (const std::string table : {"resources", "fleets", "revisions"}) {
    CHECK(sql(home.database_url(), "SELECT 1 FROM space." + table + " r WHERE r::text LIKE '%hunter2%'").empty());
  }
}

TEST_CASE("a second home on the same database does not take the first one's sandboxes for lost") {
  const Home first(without_vms());
  first.apply(fleet_of(2));
  Home second(without_vms());
  second.environment()["SPACE_DATABASE_URL"] = first.database_url();
  second.write_manifest(fleet_of(3));

  CHECK_THAT(refusal_of(second, {"apply", "--auto-approve"}), contains("space state rm"));
  CHECK_THAT(refusal_of(second, {"apply", "--auto-approve", "--no-refresh"}), contains("space state rm"));
  CHECK(planned_changes(second) == Lines{"create sandbox.dev[2]"});
  check_in_step(first);

  second.checked({"state", "rm", "*"});
  second.checked({"apply", "--auto-approve"});
  check_in_step(second);
}

}  // namespace
}  // namespace space::test
