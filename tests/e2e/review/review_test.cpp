#include <fmt/core.h>

#include "support/crypto/certificates.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/plan_schema.hpp"

namespace space::test {
namespace {

constexpr std::string_view kCheck = "checks: {no-code: {from: sandbox.dev, cannot_reach: 'https://api.code.test/'}}\n";

// The policy stands on line 4.
std::string fleet_with(std::string_view rules, std::string_view rest = {}) {
  return fmt::format(
      "templates: {{tiny: {{from: {{builtin: busybox}}, memory: 256MiB}}}}\n"
      "egress: {{web: {{{}}}}}\n"
      "sandboxes: {{dev: {{template: tiny, egress: web}}}}\n{}",
      rules, rest);
}

int gate(const Home& home) { return home.space({"plan", "--fail-on", "widen"}).exit_code; }

TEST_CASE("a plan says who gains what, and a check stops both plan and apply") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  home.apply(fleet_with("allow: ['*.example.com']", kCheck));

  home.write_manifest(fleet_with("allow: [a.example.com, '*.example.com']", kCheck));
  CHECK(gate(home) == 0);
  CHECK(home.json({"plan"})["access_changes"].items().empty());

  home.write_manifest(fleet_with("allow: ['*.example.com', 'git.test:8443']", kCheck));
  CHECK(gate(home) == 3);
  CHECK_THAT(home.checked({"plan"}),
             contains("+ sandbox.dev gains git.test on port 8443\n      by egress.web (fleet.yaml:4)") &&
                 contains("Checks: 1 passed.") && contains("Access widens."));
  CHECK_THAT(home.checked({"plan", "--format", "markdown"}), contains("#### Access widens"));
  CHECK(plan_schema_faults(home.json({"plan"})).empty());
  CHECK(plan_schema_faults(home.json({"plan", "--destroy"})).empty());

  home.write_manifest(fleet_with("allow: ['*.code.test']", kCheck));
  for (const Arguments& command : {Arguments{"plan"}, Arguments{"apply", "--auto-approve"}}) {
    const Finished refused = home.space(command);
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.out,
               contains("sandbox.dev can reach it; allowed by egress.web: allow *.code.test (fleet.yaml:4)"));
    CHECK_THAT(refused.err, contains("1 check failed: check.no-code"));
  }

  // The refused apply changed nothing, so only the check differs.
  home.write_manifest(fleet_with("allow: ['*.example.com']"));
  CHECK(gate(home) == 3);
  CHECK_THAT(home.checked({"apply", "--auto-approve"}),
             contains("0 to update") && contains("check.no-code will be removed"));
  CHECK(gate(home) == 0);
}

TEST_CASE("explain answers from the manifest alone, and refuses what it cannot answer") {
  const Home home;
  home.write_manifest(fleet_with("allow: ['*.a.test'], deny: [ads.a.test]", "pools: {agents: {template: tiny}}"));

  CHECK(home.checked({"explain", "sandbox.dev", "https://x.a.test/v1", "--method", "post"}) ==
        "sandbox.dev can reach POST https://x.a.test/v1\n  allowed by egress.web: allow *.a.test (fleet.yaml:4)\n");
  CHECK_THAT(home.checked({"explain", "sandbox.dev", "https://x.a.test:8443", "."}),
             contains("cannot reach") && contains("no rule of egress.web allows x.a.test on port 8443"));
  CHECK_THAT(home.checked({"explain", "pool.agents", "https://x.a.test"}), contains("no network"));
  const Json denied = home.json({"explain", "sandbox.dev", "http://ads.a.test"});
  CHECK(denied["verdict"] == "denied");
  CHECK(denied["rule"] ==
        Json::parse(R"({"effect": "deny", "host": "ads.a.test", "place": "fleet.yaml:4", "policy": "egress.web"})"));

  for (const auto& [address, url, message] :
       {std::tuple("sandbox.dve", "https://a.test", "did you mean sandbox.dev?"),
        std::tuple("dev", "https://a.test", "did you mean sandbox.dev?"),
        std::tuple("egress.web", "https://a.test", "no sandbox, pool or template"),
        std::tuple("sandbox.dev", "a.test", "does not start with http://")}) {
    const Finished refused = home.space({"explain", address, url});
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.err, contains(message));
  }
  CHECK(list_folder(home.path()).empty());
}

TEST_CASE("explain covers methods, paths, protocols, addresses, credentials and limits") {
  const Home home;
  home.write_manifest(fleet_with(
      "allow: [{host: a.test, methods: [GET], paths: [/pub/**], credential: c}, {host: db.test, protocol: tcp, "
      "port: 5432}, {range: 10.1.0.0/16, port: 22}], limits: {rate: 60/min}, lifecycle: {ignore_changes: [deny]}",
      "credentials: {c: {}}"));

  CHECK(home.checked({"explain", "sandbox.dev", "https://a.test/pub/x"}) ==
        "sandbox.dev can reach GET https://a.test/pub/x\n"
        "  allowed by egress.web: allow GET a.test/pub/** (fleet.yaml:4), with credential.c\n"
        "  limits: rate 60/min\n"
        "  other rules may be in force, because of ignore_changes on egress.web\n");
  for (const auto& [method, url, verdict] :
       {std::tuple("POST", "https://a.test/pub/x", "unlisted"),
        std::tuple("GET", "https://a.test/pub/../x", "ambiguous"), std::tuple("GET", "http://a.test/pub/x", "unsuited"),
        std::tuple("GET", "tcp://a.test:443", "unsuited"), std::tuple("GET", "tcp://db.test:5432", "allowed"),
        std::tuple("GET", "tcp://10.1.2.3:22", "allowed"), std::tuple("GET", "tcp://10.2.2.3:22", "unlisted")}) {
    CAPTURE(method, url);
    CHECK(home.json({"explain", "sandbox.dev", url, "--method", method})["verdict"] == verdict);
  }
}

TEST_CASE("a policy's new method, credential source and ca each trip the gate, and a saved plan keeps its ca") {
  const Home home(Environment{{"SPACE_ACCEL", "none"}});
  const auto fleet = [](std::string_view methods, std::string_view credential) {
    return fleet_with(fmt::format("allow: [{{host: a.test, methods: [{}], ca: ./ca.pem, credential: c}}]", methods),
                      fmt::format("credentials: {{c: {{{}}}}}", credential));
  };
  const auto write_new_ca = [&] { home.write("ca.pem", crypto::make_authority("test", 1h).certificate); };
  write_new_ca();
  home.apply(fleet("GET", ""));
  CHECK(home.json({"plan"})["has_changes"] == false);

  home.write_manifest(fleet("GET, POST", ""));
  CHECK(gate(home) == 3);
  home.write_manifest(fleet("GET", "from: {env: TOKEN}"));
  CHECK(gate(home) == 3);
  home.write_manifest(fleet("HEAD", ""));
  CHECK(gate(home) == 0);

  write_new_ca();
  CHECK(gate(home) == 3);
  const std::string saved = home.scratch() / "saved.plan";
  CHECK_THAT(home.checked({"plan", "--out", saved}), contains("trusting the ca sha256:") && !contains("CERTIFICATE"));
  write_new_ca();
  CHECK_THAT(home.space({"apply", saved}).err, contains("ca.pem"));
}

TEST_CASE("on a real node the gateway does as explain says, and what cannot fit is refused untouched") {
  const Home home;
  // Nothing listens on port 1 of the loopback address, so a request that passes gets 502, and one that does not 403.
  const std::string rules =
      R"(allow: [{host: "*.a.test", port: [80, 8080], upstream: "127.0.0.1:1"}], deny: [ads.a.test])";
  home.apply(fleet_with(rules));

  for (const auto& [host, port, passes] :
       {std::tuple("x.a.test", 80, true), std::tuple("deep.x.a.test", 8080, true), std::tuple("ads.a.test", 8080, true),
        std::tuple("ads.a.test", 80, false), std::tuple("a.test", 80, false), std::tuple("x.a.test", 81, false)}) {
    CAPTURE(host, port);
    const Json said = home.json({"explain", "sandbox.dev", fmt::format("http://{}:{}/", host, port)});
    const Finished asked = home.exec(
        "sandbox.dev",
        fmt::format(R"(printf 'GET / HTTP/1.1\r\nHost: {0}:{1}\r\nConnection: close\r\n\r\n' | nc x.a.test {1})", host,
                    port));
    CHECK(said["allowed"] == passes);
    CHECK_THAT(asked.out, contains(passes ? " 502 " : " 403 "));
  }

  const Json before = home.sandbox("sandbox.dev");
  home.write_manifest(fleet_with(rules, "pools: {huge: {template: tiny, warm: 1000, memory: 1024GiB}}"));
  const Json plan = home.json({"plan"});
  CHECK(plan["capacity"]["memory"]["refused"] == true);
  CHECK(plan_schema_faults(plan).empty());
  const Finished refused = home.space({"apply", "--auto-approve"});
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, contains("the fleet would need"));
  CHECK(home.json({"plan"}) == plan);
  CHECK(home.sandbox("sandbox.dev") == before);

  if (plan["warnings"].dump().find("emulated") != std::string::npos) {
    home.write_manifest(
        "templates: {tiny: {from: {builtin: busybox}, memory: 256MiB}}\n"
        "sandboxes: {dev: {template: tiny, disk: 8GiB, isolation: kvm}}");
    for (const Arguments& command : {Arguments{"plan"}, Arguments{"apply", "--auto-approve"}}) {
      const Finished emulated = home.space(command);
      CHECK(emulated.exit_code == 1);
      CHECK_THAT(emulated.out, contains("will be replaced") && contains("so this plan cannot be applied"));
      CHECK_THAT(emulated.err, contains("sandbox.dev has `isolation: kvm`"));
    }
    CHECK(home.sandbox("sandbox.dev") == before);
  }
  CHECK_THAT(home.checked({"plan", "--destroy"}), contains("sandbox.dev will be deleted (its disk is kept for "));
}

TEST_CASE("the first plan of a home that will emulate refuses isolation: kvm") {
  const Home home(Environment{{"SPACE_ACCEL", "tcg"}});
  home.write_manifest(
      "templates: {tiny: {from: {builtin: busybox}}}\nsandboxes: {dev: {template: tiny, isolation: kvm}}");
  for (const Arguments& command : {Arguments{"plan"}, Arguments{"plan", "--no-refresh"}}) {
    const Finished refused = home.space(command);
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.err, contains("sandbox.dev has `isolation: kvm`"));
  }
}

}  // namespace
}  // namespace space::test
