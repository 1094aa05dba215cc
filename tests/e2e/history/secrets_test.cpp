#include <fmt/core.h>

#include "tests/e2e/history/fixtures.hpp"

namespace space::test {
namespace {

std::string fleet_with(std::string_view declaration, std::string_view more = "") {
  return fmt::format(R"(
    variables: {{token: {{{}}}}}
    templates: {{tiny: {{from: {{builtin: busybox}}, run: ["echo ${{{{ var.token }}}}"]}}}}
    sandboxes: {{dev: {{template: tiny, env: {{TOKEN: "${{{{ var.token }}}}"}}{}}}}})",
                     declaration, more);
}

TEST_CASE("a plan without secrets shows the other changes, and a manifest learns nothing from it") {
  Home home(without_vms());
  home.write_manifest(fleet_with("sensitive: true"));
  CHECK(home.json({"plan", "--without-secrets"})["summary"]["create"] == 2);
  home.checked({"apply", "--auto-approve", "--var", "token=hunter2"});
  CHECK_THAT(refusal(home, {"plan"}), contains("the variable token has no value"));
  CHECK(home.json({"plan", "--without-secrets"})["has_changes"] == false);
  CHECK(home.space({"drift", "--without-secrets"}).exit_code == 0);
  CHECK_THAT(home.checked({"graph"}), contains("sandbox.dev"));
  CHECK_THAT(refusal(home, {"plan", "--without-secrets", "--out", "a.plan"}), contains("does not go with"));

  home.environment()["SPACE_VAR_token"] = "hunter2";
  home.write_manifest(fleet_with(
      R"(sensitive: true, validation: [{condition: "${{ var.token != 'hunter2' }}", message: guessed}])", ", cpus: 2"));
  CHECK_THAT(refusal(home, {"plan"}), contains("guessed"));
  const Json changes = home.json({"plan", "--without-secrets"})["changes"];
  REQUIRE(changes.items().size() == 1);
  CHECK(changes.items()[0]["action"] == "update");
}

TEST_CASE("without secrets, an empty one is no drift, and a changed default is a change") {
  const Home home(without_vms());
  home.write_manifest(fleet_with("sensitive: true"));
  home.checked({"apply", "--auto-approve", "--var", "token="});
  CHECK(home.space({"drift", "--without-secrets"}).exit_code == 0);
  CHECK_THAT(home.checked({"plan", "--without-secrets"}), contains("sensitive values were not read"));

  home.apply(fleet_with("sensitive: true, default: first"));
  home.write_manifest(fleet_with("sensitive: true, default: second"));
  CHECK(home.json({"plan", "--without-secrets"})["summary"]["replace"] == 2);
}

TEST_CASE("a variable that state records as sensitive cannot become plain") {
  Home home(without_vms());
  home.environment()["SPACE_VAR_token"] = "hunter2";
  home.apply(fleet_with("sensitive: true"));
  home.write_manifest(fleet_with("type: string"));

  for (const Arguments& command :
       {Arguments{"plan"}, {"plan", "--without-secrets"}, {"apply", "--auto-approve"}, {"drift"}, {"import"}}) {
    CHECK_THAT(refusal(home, command), contains("state records it as sensitive") && !contains("hunter"));
  }
}

}  // namespace
}  // namespace space::test
