#include "tests/e2e/node/host.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

constexpr std::string_view kFleet = R"(
  variables: {token: {type: string, sensitive: true}, key: {type: string, sensitive: true}}
  templates: {tiny: {from: {builtin: busybox}, memory: 256MiB, env: {KEY: "${{ var.key }}"}}}
  sandboxes: {dev: {template: tiny, env: {TOKEN: "${{ var.token }}"}}})";

TEST_CASE("sensitive values stay out of a dead VM's fault, and leave the node's records with their goal") {
  Home home({{"SPACE_VAR_token", "first-token"}, {"SPACE_VAR_key", "templates-key"}});
  const auto records = [&] { return read_file(home.agent_data() / "records.jsonl"); };
  home.apply(kFleet);
  CHECK_THAT(records(), contains("first-token"));
  home.environment()["SPACE_VAR_token"] = "second-token";
  home.apply(kFleet);
  CHECK_THAT(records(), !contains("first-token"));

  output_of(home, "sandbox.dev", "echo last words $TOKEN $KEY >/dev/console");
  wait_until("the console to show it",
             [&] { return home.checked({"logs", "sandbox.dev"}).find("templates-key") != std::string::npos; });
  const pid_t vmm = pid_of(home.sandbox("sandbox.dev"));
  home.kill_agent();
  kill_process(vmm);
  // A command that is not given the values cannot hide them itself.
  home.environment()["SPACE_VAR_token"] = "not-given";
  home.environment()["SPACE_VAR_key"] = "not-given";
  CHECK_THAT(home.space({"drift", "--format", "json"}).out, contains("last words (sensitive) (sensitive)"));

  home.checked({"destroy", "--auto-approve"});
  CHECK_THAT(records(), !contains("-token") && !contains("templates-key"));
}

}  // namespace
}  // namespace space::test
