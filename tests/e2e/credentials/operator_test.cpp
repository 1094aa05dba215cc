#include <fmt/core.h>

#include "support/base/text.hpp"
#include "tests/e2e/credentials/fixtures.hpp"
#include "tests/e2e/harness/operator_file.hpp"

namespace space::test {
namespace {

TEST_CASE("a shared installation gives a fleet only what the operator lists") {
  const Home home(without_vms());
  home.apply(R"(
    egress:
      inside:
        allow:
          - {host: mirror.test, upstream: "127.0.0.1:8080"}
          - {host: db.test, range: 192.0.2.0/28})");

  write_operator_file(home, "shared: true");
  const std::string refusal = refusal_of(home, {"plan"});
  CHECK_THAT(refusal, contains("fleet.yaml:6: egress.inside: fleet test may not use the upstream 127.0.0.1:8080") &&
                          contains(R"(must add: fleets: {test: {upstreams: ["127.0.0.1:8080"]}})") &&
                          contains("fleet.yaml:7: egress.inside: fleet test may not use the range 192.0.2.0/28") &&
                          contains((home.path() / "operator.yaml").string()));
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("may not use"));
  CHECK(home.json({"operator", "show"})["shared"] == false);
  CHECK_THAT(home.space({"operator", "apply"}).err, contains("egress.inside of fleet test stops working"));
  CHECK(home.json({"operator", "show"})["shared"] == true);

  // What is in force does not lapse with the file.
  fs::remove(home.path() / "operator.yaml");
  CHECK_THAT(refusal_of(home, {"plan"}), contains("may not use"));
  CHECK_THAT(refusal_of(home, {"operator", "apply"}), contains("there is no operator's file at"));

  write_operator_file(home, R"(
shared: true
fleets:
  test: {upstreams: ["127.0.0.1:*"]}
  "te*": {ranges: [192.0.2.0/24]})");
  CHECK_THAT(home.space({"operator", "show"}).err, contains("says something else"));
  CHECK_THAT(apply_again(home), contains("Stored the operator's file"));
  CHECK_THAT(home.checked({"operator", "show"}), contains("fleets.te*.ranges: 192.0.2.0/24"));
  check_in_step(home);

  home.write("more.yaml", "credentials: {api: {from: {vault: secret/ci/api, field: token}}}");
  CHECK_THAT(refusal_of(home, {"plan"}),
             contains("more.yaml:1: credential.api: fleet test may not use the Vault path secret/ci/api") &&
                 contains("names no server"));
  fs::remove(home.path() / "operator.yaml");
  CHECK_THAT(home.space({"destroy", "--auto-approve"}).err, contains("is gone, and what it said stays in force"));
}

TEST_CASE("plans, checks and explain see what the operator denies") {
  Home home(without_vms());
  home.write_manifest(std::string(kTiny) + R"(
egress: {web: {allow: ["*.site.test", "git.site.test:22"]}}
sandboxes: {dev: {template: tiny, egress: web}}
checks: {no-paste: {from: sandbox.dev, cannot_reach: "https://paste.site.test/"}})");
  const auto explained = [&] { return home.checked({"explain", "sandbox.dev", "https://paste.site.test/"}); };
  CHECK_THAT(refusal_of(home, {"plan"}), contains("check"));
  CHECK_THAT(explained(), !contains("operator"));

  const fs::path file = home.scratch() / "rules.yaml";
  home.environment()["SPACE_OPERATOR_FILE"] = file;
  CHECK_THAT(refusal_of(home, {"plan"}), contains("rules.yaml") && contains("No such file"));
  write_file(file, "version: 1\ndeny: [paste.site.test]\nlimits: {connections: none}\n");
  CHECK_THAT(refusal_of(home, {"operator", "check"}), contains("rules.yaml:3:23: error: connections must be"));
  write_file(file, "version: 1\ndeny: [paste.site.test]\nlimits: {connections: 50}\n");
  CHECK_THAT(home.checked({"operator", "check"}), contains("deny: paste.site.test") && contains("connections: 50"));
  CHECK_THAT(explained(), contains("denied by operator"));
  apply_again(home);

  home.environment().erase("SPACE_OPERATOR_FILE");
  CHECK_THAT(explained(), contains("denied by operator"));
  check_in_step(home);
}

TEST_CASE("the operator's secrets are sealed, stay while their source is absent, and are no fleet's source") {
  Home home(without_vms());
  write_operator_file(home, R"(
shared: true
proxy: {address: "127.0.0.1:3128", user: space, password: {file: password}}
credentials:
  api: {from: {env: SHARED_TOKEN}, fleets: [test], hosts: [api.test]})");
  write_file(home.path() / "password", "pw\n");
  CHECK_THAT(home.space({"operator", "apply"}).err, contains("Stored a new value of proxy.password") &&
                                                        contains("installation's api has no value: env SHARED_TOKEN"));
  home.environment()["SHARED_TOKEN"] = "value-of-the-installation";
  CHECK_THAT(home.apply("credentials: {api: {}}").err, !contains("has no value"));
  home.environment().erase("SHARED_TOKEN");
  CHECK(apply_again(home).empty());
  CHECK(listed_values(home) ==
        Lines{"api installation set", "proxy.password installation set", "credential.api fleet inherited"});
  CHECK_THAT(home.json({"operator", "show"}).dump() +
                 join(sql(home.database_url(), "SELECT contents FROM space.operator_file"), ""),
             contains("SHARED_TOKEN") && !contains("value-of") && !contains("pw\""));

  home.write_manifest("credentials: {api: {from: {env: SHARED_TOKEN}}}");
  CHECK_THAT(refusal_of(home, {"apply", "--auto-approve"}), contains("a secret of the installation"));

  write_operator_file(home, "");
  home.checked({"operator", "apply"});
  CHECK(listed_values(home) == Lines{"credential.api fleet missing"});

  sql(home.database_url(), R"(UPDATE space.operator_file SET contents = '{"version": 2}')");
  CHECK_THAT(refusal_of(home, {"operator", "apply"}), contains("a newer release"));
}

}  // namespace
}  // namespace space::test
