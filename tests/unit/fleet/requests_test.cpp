#include <fmt/core.h>

#include "planner/report/explanation.hpp"
#include "tests/kit/plan_schema.hpp"
#include "tests/unit/fleet/reviewed.hpp"

namespace space::test {
namespace {

std::string fleet(std::string_view keys, std::string_view credential = "", std::string_view rest = "") {
  return fmt::format(
      "credentials: {{c: {{{}}}}}\negress: {{web: {{{}}}}}\nsandboxes: {{dev: {{template: tiny, egress: web}}}}\n{}",
      credential, keys, rest);
}

Lines access_between(std::string_view before, std::string_view after) {
  return Reviewed(fleet(before), fleet(after)).access();
}

bool widens(std::string_view before, std::string_view after) { return Reviewed(fleet(before), fleet(after)).widens(); }

TEST_CASE("a new method or path is gained, and one that was covered is not") {
  const std::string read = "allow: [{host: 'a.test:443', methods: [GET], paths: [/r/**]}";
  CHECK(access_between(read + "]", "allow: [{host: 'a.test:443', methods: [GET, POST], paths: [/r/**]}]") ==
        Lines{"sandbox.dev gain POST a.test:443/r/**"});
  CHECK(access_between(read + "]", read + ", {host: 'a.test:443', methods: [HEAD], paths: [/r/*/x, /r]}]").empty());
  CHECK(access_between(read + "]", "allow: ['a.test:443']") ==
        Lines{"sandbox.dev gain a.test:443 except GET HEAD", "sandbox.dev gain GET,HEAD a.test:443 except /r/**"});
  CHECK(access_between(read + "], deny: [{host: a.test, paths: [/*/key]}]", read + "]") ==
        Lines{"sandbox.dev gain GET,HEAD a.test:443/r/key"});
  CHECK(access_between("allow: a.test, deny: [{host: a.test, paths: [/x]}]",
                       "allow: a.test, deny: [{host: a.test, paths: [/X/]}]")
            .empty());
}

TEST_CASE("a credential with a new host, path, form or user is wider access, and its removal is not") {
  const std::string with = "allow: [{host: a.test, credential: c}]";
  CHECK(access_between("allow: a.test", with) == Lines{"sandbox.dev gain a.test:80,443 with credential.c"});
  CHECK(access_between(with, "allow: a.test") == Lines{"sandbox.dev lose a.test:80,443 with credential.c"});
  CHECK(widens(with, "allow: [{host: a.test, credential: c, as: form}]"));
  CHECK(Reviewed(fleet(with), fleet(with, "", "pools: {agents: {template: tiny, egress: web}}")).access() ==
        Lines{"pool.agents gain a.test:80,443 with credential.c"});
}

TEST_CASE("a credential's new source, header or higher rate widens, even before a rule uses it") {
  const auto widens_from = [](std::string_view before, std::string_view after) {
    return Reviewed(fleet("", before), fleet("", after)).widens();
  };
  const std::string vault = "from: {vault: secret/a, field: token";
  CHECK(widens_from("", "from: {env: A}"));
  CHECK(widens_from(vault + "}", "from: {vault: secret/a, field: other}"));
  CHECK(widens_from("", "header: User-Agent"));
  CHECK(widens_from("rate_limit: 60/min", ""));
  CHECK(widens_from("rate_limit: 1/s", "rate_limit: 30/min"));
  CHECK_FALSE(widens_from(vault + "}", vault + ", refresh: 1m}"));
  CHECK_FALSE(widens_from("from: {env: A}", "rate_limit: 60/min, placeholder_env: TOKEN"));
}

TEST_CASE("a moved credential changes no access, but two that trade places do") {
  const auto named = [](std::string_view first, std::string_view second, std::string_view used,
                        std::string_view moves) {
    return fmt::format(
        "credentials: {{{}: {{from: {{env: A}}}}, {}: {{from: {{env: B}}}}}}\nmoved: [{}]\n"
        "egress: {{web: {{allow: [{{host: a.test, credential: {}}}]}}}}\nsandboxes: {{dev: {{template: tiny, egress: "
        "web}}}}",
        first, second, moves, used);
  };
  CHECK_FALSE(
      Reviewed(named("c", "d", "c", ""), named("e", "d", "e", "{from: credential.c, to: credential.e}")).widens());
  CHECK(Reviewed(named("c", "d", "c", ""), named("d", "c", "c", "")).widens());
}

TEST_CASE("seeing less of a connection widens, and seeing more does not") {
  const std::string passthrough = "allow: [{host: a.test, protocol: passthrough}]";
  CHECK(access_between("allow: 'a.test:443'", passthrough) == Lines{"sandbox.dev gain a.test:443 by passthrough"});
  CHECK(widens(passthrough, "allow: [{host: 'a.test:443', protocol: tcp}]"));
  CHECK_FALSE(widens(passthrough, "allow: 'a.test:443'"));
}

TEST_CASE("ranges are compared by the addresses that they open") {
  CHECK(access_between("allow: [{range: 10.0.0.0/9, port: 22}, {range: 10.128.0.0/9, port: 22}]",
                       "allow: [{range: 10.0.0.0/8, port: 22}]")
            .empty());
  CHECK(access_between("allow: [{range: 0.0.0.0/0, port: 22}]", "allow: [{range: 10.0.0.0/8, port: 22}]").at(0) ==
        "sandbox.dev gain :22 at 10.0.0.0/8 by tcp");
  CHECK(access_between("allow: a.test", "allow: [{host: a.test, range: 10.0.0.0/8}]") ==
        Lines{"sandbox.dev gain a.test:80,443 at 10.0.0.0/8"});
  CHECK(access_between("allow: a.test, deny: [{range: 11.0.0.0/8}]", "allow: a.test") ==
        Lines{"sandbox.dev gain a.test:80,443 at 11.0.0.0/8"});
}

TEST_CASE("a limit widens only if the lowest one rises") {
  CHECK(widens("limits: {connections: 5}", "limits: {connections: 6}"));
  CHECK(widens("limits: {bandwidth: 1MiB/s}", ""));
  CHECK_FALSE(widens("limits: {rate: 60/min}", "limits: {rate: 1/s, connections: 5}"));
}

TEST_CASE("the operator's denials hold in access changes, checks and explain") {
  const policy::Policy operators{.name = "operator",
                                 .deny = {{.host = policy::HostPattern::parse("x.a.test"), .ports = {}}}};
  const Reviewed reviewed(fleet(""),
                          fleet("allow: '*.a.test'", "", "checks: {x: {from: '*', can_reach: 'https://x.a.test'}}"));
  const planner::Review review = planner::review_plan(reviewed.plan, reviewed.manifest, reviewed.observed,
                                                      {{.policy = operators}, {.policy = operators}});

  CHECK(review.access.at(0).reach.at(0).except == Lines{"x.a.test"});
  CHECK(review.failed_checks() == 1);
  CHECK(planner::explain_request(reviewed.manifest, "sandbox.dev", "GET", policy::Url::parse("https://x.a.test"),
                                 operators)
            .ruling.rule.policy == "operator");
}

TEST_CASE("a credential that leaves Vault for the installation's value widens access") {
  const wire::Operator terms{.credentials = {{"api", {.fleets = {"*"}}}}};
  const Reviewed reviewed("credentials: {api: {from: {vault: secret/api, field: token}}}", "credentials: {api: {}}");
  CHECK_FALSE(reviewed.widens());
  const planner::Review review =
      planner::review_plan(reviewed.plan, reviewed.manifest, reviewed.observed, {terms, terms});
  CHECK(review.widens());
  CHECK(review.credential_changes.at(0).after == "the installation's api");
}

TEST_CASE("cannot_reach is not satisfied by another spelling, protocol or name") {
  const auto passes = [](std::string_view keys, std::string_view url) {
    const planner::Manifest manifest =
        manifest_of(fleet(keys, "", fmt::format("checks: {{x: {{from: '*', cannot_reach: '{}'}}}}", url)));
    return planner::run_checks(manifest, manifest.resources).at(0).passed();
  };
  CHECK(passes("allow: a.test, deny: [{host: a.test, paths: [/admin/**]}]", "https://a.test/admin"));
  CHECK(passes("allow: a.test, deny: [{host: a.test, paths: [/x]}]", "https://a.test/@a%2fb"));
  CHECK(passes("allow: ['*', {range: 0.0.0.0/0, port: 80}]", "http://169.254.169.254/"));
  CHECK_FALSE(passes("allow: a.test, deny: [{host: a.test, paths: [/admin, /admin/*]}]", "https://a.test/admin"));
  CHECK_FALSE(passes("allow: [{host: a.test, paths: [/ADMIN/x]}]", "https://a.test/admin"));
  CHECK_FALSE(passes("allow: [{host: a.test, protocol: passthrough}]", "https://a.test/admin"));
  CHECK_FALSE(passes("allow: [{host: a.test, paths: [/x]}]", "tcp://a.test:443"));
  CHECK_FALSE(passes("allow: [{range: 0.0.0.0/0, port: 443}]", "https://a.test/"));
  CHECK_FALSE(passes("allow: [{host: a.test, range: 169.254.169.254}]", "http://169.254.169.254/"));
  CHECK_FALSE(passes("allow: [{host: 'a.test:81', upstream: '169.254.169.254:80'}]", "http://169.254.169.254/"));
}

TEST_CASE("a plan shows open internet, raw TCP, passthrough and ranges first and loudly, in every form") {
  const Reviewed reviewed(
      fleet("allow: [{host: api.test, methods: [GET], paths: [/r/**], credential: c}], limits: {rate: 1/s}"),
      fleet("allow: [{host: api.test, methods: [GET, POST], paths: [/r/**], credential: c}, '*:8080', "
            "{host: git.test, protocol: tcp, port: 22}, {host: pinned.test, protocol: passthrough}, "
            "{host: wiki.test, range: 10.1.0.0/16}, {range: 10.2.0.0/16, port: 5432}], deny: [{range: 10.2.9.0/24}], "
            "limits: {rate: 5/s, connections: 10}",
            "from: {env: TOKEN}"));

  check_golden("fleet/exposures.txt", reviewed.text());
  CHECK_THAT(reviewed.markdown(), contains("#### Access widens\n\n```diff\n+ sandbox.dev gains RAW TCP"));
  CHECK(reviewed.json()["exposures"] == Json::array({"open_internet", "raw_tcp", "passthrough", "address_range"}));
  CHECK(plan_schema_faults(reviewed.json()).empty());
}

TEST_CASE("the largest policy of paths is compared exactly, and one too tangled is reported by its rules") {
  const auto listed = [](std::string_view form, int count) {
    std::string paths;
    for (int index = 0; index < count; ++index) paths += fmt::format(fmt::runtime(form), index) + ", ";
    return fmt::format("[{{host: 'a.test:443', paths: [{}]}}]", paths);
  };
  CHECK(access_between("allow: " + listed("/p{}/**", 4999), "allow: " + listed("/p{}/**", 5000)) ==
        Lines{"sandbox.dev gain a.test:443/p4999/**"});

  const Reviewed tangled(fleet(""), fleet("allow: " + listed("/p{}/*", 40) + ", deny: " + listed("/*/q{}", 40)));
  planner::Budget small(1000);
  const auto rough = planner::access_changes(tangled.plan, {}, small).reach;
  CHECK(rough.at(0).reach.size() == 40);
  CHECK_FALSE(rough.at(0).reach.at(0).exact);
  CHECK(tangled.review().access.at(0).reach.at(0).passage.except_paths.size() == 40);
}

}  // namespace
}  // namespace space::test
