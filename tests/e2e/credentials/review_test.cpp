#include <fmt/core.h>

#include "tests/e2e/credentials/fixtures.hpp"
#include "tests/e2e/harness/operator_file.hpp"

namespace space::test {
namespace {

int gate(const Home& home) { return home.space({"plan", "--fail-on", "widen", "--detailed-exitcode"}).exit_code; }

TEST_CASE("a plan widens access whenever a credential may come to take the installation's value") {
  const Home home(without_vms());
  write_operator_file(home, R"(
vault: {url: "https://vault.test"}
credentials: {shared: {fleets: [test], hosts: [api.test]}})");
  home.apply("credentials: {mine: {}}");
  CHECK(gate(home) == 0);
  home.write_manifest("credentials: {other: {}}\nmoved: [{from: credential.mine, to: credential.other}]");
  CHECK(gate(home) == 2);
  home.write_manifest("credentials: {shared: {}}\nmoved: [{from: credential.mine, to: credential.shared}]");
  CHECK(gate(home) == 3);
  CHECK(home.json({"plan", "--no-refresh"})["credential_changes"].items().at(0)["after"] ==
        "the installation's shared");
  apply_again(home);
  CHECK(gate(home) == 0);
}

TEST_CASE("a plan refuses a denied upstream, and the installation's value in a way that the operator does not name") {
  const Home home(without_vms());
  const auto share = [&](std::string_view keys) {
    write_operator_file(
        home, fmt::format("deny: [localhost]\ncredentials: {{api: {{fleets: [test], hosts: [api.test], {}}}}}", keys));
  };
  const auto use = [&](std::string_view keys, std::string_view form) {
    home.write_manifest(
        fmt::format("credentials: {{api: {{{}}}}}\negress: {{web: {{allow: [{{host: api.test, port: 443, credential: "
                    "api, as: {}}}]}}}}",
                    keys, form));
  };
  share("");
  home.write_manifest(
      "egress: {web: {allow: [{host: alias.test, port: 80, protocol: tcp, upstream: 'localhost:81'}]}}");
  CHECK_THAT(refusal_of(home, {"plan"}),
             contains("upstream localhost:81, which the operator denies to all") && !contains("must add"));

  use("", "form");
  CHECK_THAT(refusal_of(home, {"plan"}),
             contains("fleet.yaml:4: egress.web: credential.api takes the installation's value") &&
                 contains("must add: credentials: {api: {as: form}}"));
  use("header: x-api-key", "header");
  CHECK_THAT(refusal_of(home, {"plan"}), contains(R"(as: header, header: X-Api-Key, format: "{secret}")"));
  share("header: X-API-KEY");
  home.checked({"plan"});
  use("user: me", "basic");
  CHECK_THAT(refusal_of(home, {"plan"}), contains("as: basic"));
  share("as: [basic, form]");
  use("", "form");
  home.checked({"plan"});
  share("");
  set_value(home, "value-of-the-fleet", {"api"});
  home.checked({"plan"});
}

TEST_CASE("a change of the operator's file is planned, approved, and never slips in with a saved plan") {
  const Home home(without_vms());
  const auto denied = [&] { return home.json({"operator", "show"})["deny"].dump(); };
  write_operator_file(home, "deny: [paste.site.test]");
  home.apply(std::string(kTiny) +
             "egress: {web: {allow: ['*.site.test']}}\nsandboxes: {dev: {template: tiny, egress: web}}");
  CHECK(gate(home) == 0);
  const std::string saved = home.scratch() / "plan";
  home.checked({"plan", "--out", saved});

  write_operator_file(home, "deny: [paste.site.test, other.test]\nlimits: {connections: 9}");
  CHECK(gate(home) == 2);
  write_operator_file(home, "");
  CHECK(gate(home) == 3);
  CHECK_THAT(home.checked({"plan"}), contains("drops deny: paste.site.test") &&
                                         contains("sandbox.dev gains paste.site.test") && !contains("No changes"));
  CHECK_THAT(home.checked({"plan", "--format", "markdown"}), contains("drops deny: paste.site.test"));
  CHECK(home.json({"plan"})["has_changes"] == true);
  CHECK_THAT(refusal_of(home, {"apply", saved}), contains("stale") && contains("operator's file"));
  CHECK(denied() == R"(["paste.site.test"])");

  OnTerminal waiting(home, {"apply"});
  waiting.expect("Apply this?");
  write_operator_file(home, "deny: [late.test]");
  home.checked({"operator", "apply"});
  waiting.type("yes\n");
  waiting.expect("another operator's file");
  CHECK(waiting.finish() == 1);
  CHECK(denied() == R"(["late.test"])");

  write_operator_file(home, "");
  CHECK(gate(home) == 3);
  home.checked({"plan", "--out", saved});
  home.checked({"apply", saved});
  CHECK(denied() == "[]");
}

TEST_CASE("limits above the gateway's own are refused") {
  const Home home(without_vms());
  home.write_manifest("egress: {web: {limits: {connections: 512, rate: 600000/min, bandwidth: 4GiB/s}}}");
  home.checked({"validate"});
  home.write_manifest("egress: {web: {limits: {connections: 513, rate: 10001/s, bandwidth: 4097MiB/s}}}");
  CHECK_THAT(refusal_of(home, {"validate"}),
             contains("1 to 512") && contains("at most 600000/min") && contains("4GiB/s"));
}

}  // namespace
}  // namespace space::test
