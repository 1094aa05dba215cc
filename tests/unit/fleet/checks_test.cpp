#include <fmt/core.h>

#include "providers/sdk/selector.hpp"
#include "support/policy/url.hpp"
#include "tests/unit/fleet/reviewed.hpp"

namespace space::test {
namespace {

std::string with_checks(std::string_view checks) {
  return fmt::format(R"(
    templates: {{tiny: {{from: {{builtin: busybox}}, egress: build}}}}
    egress: {{web: {{allow: ["*.a.test"], deny: [ads.a.test]}}, build: {{allow: [index.test]}}}}
    pools: {{agents: {{template: tiny, warm: 1, max: 10}}}}
    sandboxes: {{dev: {{template: tiny, count: 2, egress: web}}, off: {{template: tiny, state: stopped}}}}
    checks: {{{}}})",
                     checks);
}

bool passes(std::string_view check) {
  return Reviewed("", with_checks(fmt::format("c: {{{}}}", check))).review().failed_checks() == 0;
}

bool weakens(std::string_view before, std::string_view after) {
  return Reviewed(with_checks(before), with_checks(after)).widens();
}

TEST_CASE("a check must hold for all that its from picks, and counts builds only if it names them") {
  CHECK(passes("from: sandbox.dev, can_reach: 'https://x.a.test/v1'"));
  CHECK(!passes("from: 'sandbox.*', can_reach: 'https://x.a.test/v1'"));
  CHECK(passes("from: '*', cannot_reach: 'https://x.a.test:8443/'"));
  CHECK(!passes("from: '*', cannot_reach: 'https://x.a.test/admin', method: POST"));
  CHECK(passes("from: '*', cannot_reach: 'https://index.test/'"));
  CHECK(!passes("from: template.tiny, cannot_reach: 'https://index.test/'"));
}

TEST_CASE("a limit counts a pool as its max, each sandbox once, and no memory for a stopped one") {
  CHECK(passes("from: ['*', sandbox.dev], max_count: 13"));
  CHECK(!passes("from: '*', max_count: 12"));
  CHECK(passes("from: '*', max_memory: 6GiB"));
  CHECK(!passes("from: '*', max_memory: 6143MiB"));
}

TEST_CASE("a failed check names the resources, the rule and both places") {
  const Reviewed reviewed("", with_checks("c: {from: '*', can_reach: 'https://ads.a.test'}"));

  CHECK_THAT(
      reviewed.text(),
      contains("  ! check.c (fleet.yaml:7) fails: can_reach https://ads.a.test/\n"
               "      pool.agents, sandbox.off cannot reach it; no rule allows it\n"
               "      sandbox.dev[0..1] cannot reach it; denied by egress.web: deny ads.a.test (fleet.yaml:4)\n"));
  CHECK(error_of([&] { planner::require_checks_pass(reviewed.review()); }).cause() == "1 check failed: check.c");
}

TEST_CASE("a check that is removed or asks for less widens, and one that is renamed or asks for more does not") {
  const std::string_view reach = "c: {from: [sandbox.dev, pool.agents], cannot_reach: 'https://b.test/x'}";
  CHECK(weakens(reach, ""));
  CHECK(weakens(reach, "c: {from: sandbox.dev, cannot_reach: 'https://b.test/x'}"));
  CHECK(weakens(reach, "c: {from: ['sandbox.dev[0]', 'pool.*'], cannot_reach: 'https://b.test/x'}"));
  CHECK(weakens(reach, "c: {from: '*', cannot_reach: 'https://c.test/x'}"));
  CHECK(weakens(reach, "c: {from: '*', cannot_reach: 'https://b.test/x/y'}"));
  CHECK(weakens(reach, "c: {from: '*', cannot_reach: 'https://b.test/x', method: POST}"));
  CHECK(weakens(reach, "c: {from: '*', can_reach: 'https://b.test/x'}"));
  CHECK(!weakens(reach, "other: {from: [pool.agents, sandbox.dev], cannot_reach: 'HTTPS://B.test:443/x'}"));
  CHECK(!weakens(reach, "c: {from: '*', cannot_reach: 'https://b.test/'}"));
  CHECK(!weakens(reach,
                 "a: {from: sandbox.dev, cannot_reach: 'https://b.test/x'}, "
                 "b: {from: 'pool.*', cannot_reach: 'https://b.test/x'}"));
  CHECK(weakens("c: {from: template.tiny, cannot_reach: 'https://b.test'}",
                "c: {from: '*', cannot_reach: 'https://b.test'}"));

  const std::string_view limit = "c: {from: [sandbox.dev, pool.agents], max_count: 20}";
  CHECK(weakens(limit, "c: {from: '*', max_count: 21}"));
  CHECK(weakens(limit, "a: {from: sandbox.dev, max_count: 20}, b: {from: pool.agents, max_count: 20}"));
  CHECK(!weakens(limit, "c: {from: '*', max_count: 19}"));
  CHECK(!weakens("", limit));
}

TEST_CASE("a check may follow a move, but a move may not escape a check") {
  const auto fleet = [](std::string_view name, std::string_view from, std::string_view moved) {
    return fmt::format("sandboxes: {{{}: {{template: tiny}}}}\nchecks: {{c: {{from: '{}', max_count: 5}}}}\n{}", name,
                       from, moved);
  };
  CHECK(!Reviewed(fleet("a", "sandbox.a", ""), fleet("b", "sandbox.b", "moved: [{from: sandbox.a, to: sandbox.b}]"))
             .widens());

  const Reviewed escaped(with_checks("c: {from: sandbox.dev, max_count: 5}"), R"(
    templates: {tiny: {from: {builtin: busybox}}}
    sandboxes: {dev: {template: tiny, count: 1}, free: {template: tiny}}
    moved: [{from: "sandbox.dev[1]", to: sandbox.free}]
    checks: {c: {from: sandbox.dev, max_count: 5}})");
  CHECK(escaped.widens());
  CHECK_THAT(escaped.text(), contains("check.c will be weakened: a resource moves out"));
}

TEST_CASE("a targeted plan keeps the recorded checks, so only a move weakens one") {
  Reviewed raised(with_checks("c: {from: '*', max_count: 20}"), with_checks("c: {from: '*', max_count: 21}"));
  raised.plan_again({.targets = {"sandbox.dev"}});
  CHECK(raised.review().check_changes.empty());

  Reviewed moved("sandboxes: {a: {template: tiny}}\nchecks: {c: {from: sandbox.a, max_count: 5}}", R"(
    sandboxes: {b: {template: tiny}}
    moved: [{from: sandbox.a, to: sandbox.b}]
    checks: {c: {from: sandbox.b, max_count: 5}})");
  moved.plan_again({.targets = {"sandbox.b"}});
  CHECK_THAT(moved.text(), contains("check.c will be weakened: a resource moves out"));
}

TEST_CASE("destroying a fleet widens nothing, although its checks go") {
  CHECK(!Reviewed(manifest_of(with_checks("c: {from: '*', max_count: 20}")), planner::Manifest{.fleet = "test"})
             .widens());
}

TEST_CASE("a selector picks an instance, a block, a kind, a module or all") {
  std::vector<providers::Resource> fleet;
  for (const char* text : {"pool.a", "sandbox.a[0]", "sandbox.a[1]", "sandbox.b", "module.m.pool.a",
                           "module.m.module.n.sandbox.a", "module.mm.pool.a"}) {
    fleet.push_back({.address = providers::Address::parse(text)});
  }
  for (const auto& [text, count] : std::map<std::string, size_t>{{"*", 7},
                                                                 {"pool.*", 3},
                                                                 {"sandbox.a", 2},
                                                                 {"sandbox.a[1]", 1},
                                                                 {"module.m", 2},
                                                                 {"module.m.sandbox.*", 1},
                                                                 {"module.m.pool.b", 0}}) {
    CAPTURE(text);
    CHECK(providers::Selector::parse(text).pick(fleet).size() == count);
    CHECK(providers::Selector::parse(text).text() == text);
  }
  CHECK(providers::Selector::parse("*").inside({"m"}) == providers::Selector::parse("module.m.*"));
  for (const char* text :
       {"", "sandbox", "module.*", "*.a", "sandbox.a*", "sandbox.a.*", "sandbox.a[*]", "sandbox.a[0].*"}) {
    CAPTURE(text);
    CHECK(error_of([&] { providers::Selector::parse(text); }).code() == "bad_address");
  }
}

TEST_CASE("a URL has one spelling, and a bad one is refused without its password") {
  CHECK(policy::Url::parse("HTTPS://API.Example.com.:443?q=/x#y").text() == "https://api.example.com/");
  CHECK(policy::Url::parse("http://a.test:443/x/").text() == "http://a.test:443/x/");
  CHECK(policy::Url::parse("TCP://DB.test:5432/").text() == "tcp://db.test:5432");
  CHECK(policy::Url::parse("http://[2001:DB8:0::1]:81").text() == "http://[2001:db8::1]:81/");
  CHECK(policy::Url::parse_as_sent("https://a.test/../x").path == "/../x");
  CHECK(!policy::Url::parse("https://a.test/x").contains(policy::Url::parse("https://a.test/xy")));
  for (const char* text : {"a.test", "ftp://a.test", "https://", "https://127.1/", "https://[::1/", "tcp://a.test",
                           "tcp://a.test:22/x", "https://a.test:0", "https://*.a.test", "https://a.test/a b",
                           "https://a.test/../x", "https://a.test\\.b.test"}) {
    CAPTURE(text);
    CHECK(error_of([&] { policy::Url::parse(text); }).code() == "bad_url");
  }
  CHECK_THAT(error_of([] { policy::Url::parse("https://ann:hunter2@a.test/"); }).cause(), !contains("hunter2"));
  CHECK(policy::parse_method("post") == "POST");
  CHECK(error_of([] { policy::parse_method("GET /"); }).code() == "bad_method");
}

}  // namespace
}  // namespace space::test
