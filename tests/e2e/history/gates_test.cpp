#include "tests/e2e/history/fixtures.hpp"

namespace space::test {
namespace {

constexpr const char* kTiny = "templates: {tiny: {from: {builtin: busybox}}}\n";

TEST_CASE("the flag --fail-on gives 3 with the plan printed and saved, and stops an apply") {
  const Home home(without_vms());
  home.apply(std::string(kTiny) + "sandboxes: {a: {template: tiny}, b: {template: tiny}}");
  const auto exit_code = [&](const std::string& gates) {
    return home.space({"plan", "--detailed-exitcode", "--fail-on", gates}).exit_code;
  };
  CHECK(exit_code("widen,destroy,replace,behind") == 0);
  CHECK(home.space({"plan", "--replace", "sandbox.a", "--fail-on", "replace"}).exit_code == 3);
  CHECK_THAT(refusal(home, {"plan", "--fail-on", "widen,delete"}), contains("does not know \"delete\""));

  home.write_manifest(std::string(kTiny) +
                      "egress: {web: {allow: [a.example.com]}}\nsandboxes: {a: {template: tiny, egress: web}}");
  CHECK(exit_code("replace,behind") == 2);
  CHECK(exit_code("destroy") == 3);
  const Finished gated = home.space({"plan", "--format", "markdown", "--fail-on", "widen", "--out", "fleet.plan"});
  CHECK(gated.exit_code == 3);
  CHECK_THAT(gated.out, contains("a.example.com") && contains("<details"));
  CHECK_THAT(gated.err, contains("--fail-on widen: the plan widens access."));

  CHECK(home.space({"apply", "--auto-approve", "--fail-on", "destroy"}).exit_code == 3);
  CHECK(home.space({"apply", "fleet.plan", "--fail-on", "destroy"}).exit_code == 3);
  CHECK(outcomes(home).size() == 1);
  CHECK(home.json({"apply", "fleet.plan"})["summary"]["delete"] == 1);
  CHECK(planned_changes(home).empty());
}

TEST_CASE("prevent_destroy and a failed check print the plan, give 1 before 3, and save nothing") {
  const Home home(without_vms());
  home.apply(std::string(kTiny) + "sandboxes: {a: {template: tiny, lifecycle: {prevent_destroy: true}}}");
  for (const std::string rest : {"",
                                 "sandboxes: {a: {template: tiny}, b: {template: tiny}}\n"
                                 "checks: {online: {from: sandbox.b, can_reach: \"https://a.example.com/\"}}"}) {
    home.write_manifest(kTiny + rest);
    for (const Arguments& command :
         {Arguments{"plan", "--out", "fleet.plan", "--fail-on", "destroy"}, Arguments{"apply", "--auto-approve"}}) {
      const Finished failed = home.space(command);
      CHECK(failed.exit_code == 1);
      CHECK_THAT(failed.out, contains("Plan: "));
      CHECK_THAT(failed.err, contains(rest.empty() ? "prevent_destroy" : "check"));
    }
  }
  CHECK_FALSE(fs::exists(home.fleet() / "fleet.plan"));
  CHECK(outcomes(home).size() == 1);
}

TEST_CASE("an apply with no steps is still a revision, and prints the outputs") {
  const Home home(without_vms());
  home.apply(fleet_of(1));
  CHECK_THAT(home.apply(fleet_of(1) + "outputs: {team: ci}").out,
             contains("This is revision 2.") && contains("Outputs:\n  team = \"ci\"\n"));
  CHECK_THAT(home.checked({"apply", "--auto-approve"}), contains("No changes") && contains("team = \"ci\""));
  CHECK(outcomes(home) == Lines{"complete", "complete"});
}

}  // namespace
}  // namespace space::test
