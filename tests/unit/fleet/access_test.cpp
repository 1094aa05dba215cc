#include <fmt/core.h>

#include "tests/unit/fleet/reviewed.hpp"

namespace space::test {
namespace {

std::string with_policy(std::string_view rules) {
  return fmt::format("egress: {{web: {{{}}}}}\nsandboxes: {{dev: {{template: tiny, egress: web}}}}", rules);
}

Lines access_between(std::string_view before, std::string_view after) {
  return Reviewed(with_policy(before), with_policy(after)).access();
}

TEST_CASE("another spelling of the same access changes none") {
  CHECK(access_between("allow: [a.test, b.test]", "allow: [B.test, {host: a.test, port: [443, 80]}]").empty());
  CHECK(access_between(R"(allow: ["*.a.test"])", R"(allow: ["*.a.test", x.a.test, "*.y.a.test"])").empty());
  CHECK(access_between("allow: [a.test], deny: [b.test]", "allow: [a.test, c.test], deny: [c.test]").empty());

  const Reviewed split(with_policy("allow: [a.test, b.test]"), R"(
    egress: {one: {allow: [a.test]}, two: {allow: [b.test]}}
    sandboxes: {dev: {template: tiny, egress: [two, one]}})");
  CHECK(split.access().empty());
  CHECK(!split.widens());
}

TEST_CASE("a move changes no access, and a new name without one does") {
  const std::string renamed = "egress: {net: {allow: [a.test]}}\nsandboxes: {box: {template: tiny, egress: net}}\n";
  const Reviewed moved(with_policy("allow: [a.test]"),
                       renamed + "moved: [{from: sandbox.dev, to: sandbox.box}, {from: egress.web, to: egress.net}]");

  CHECK(moved.access().empty());
  CHECK(Reviewed(with_policy("allow: [a.test]"), renamed).access() ==
        Lines{"sandbox.box gain a.test:80,443", "sandbox.dev lose a.test:80,443"});
}

TEST_CASE("a gain leaves out what was reached already and what is denied") {
  CHECK(access_between("allow: [x.a.test]", R"(allow: ["*.a.test", "ok.b.a.test"], deny: ["*.b.a.test:443"])") ==
        Lines{"sandbox.dev gain *.a.test:443 except *.b.a.test x.a.test",
              "sandbox.dev gain *.a.test:80 except x.a.test"});
  CHECK(access_between(R"(allow: ["*.a.test"])", R"(allow: ["*.a.test", a.test, "x.a.test:8443"])") ==
        Lines{"sandbox.dev gain a.test:80,443", "sandbox.dev gain x.a.test:8443"});
}

TEST_CASE("removing a deny widens, and adding one does not") {
  const std::string open = with_policy(R"(allow: ["*.a.test"])");
  const std::string closed = with_policy(R"(allow: ["*.a.test"], deny: [ads.a.test])");
  const Reviewed opened(closed, open);
  const Reviewed tightened(open, closed);

  CHECK(opened.widens());
  CHECK_THAT(opened.text(), contains("  + sandbox.dev gains ads.a.test on ports 80, 443\n      by egress.web: allow "
                                     "*.a.test (fleet.yaml:4), no longer denied by egress.web\n"));
  CHECK(!tightened.widens());
  CHECK_THAT(tightened.text(),
             contains("loses ads.a.test on ports 80, 443\n      denied by egress.web (fleet.yaml:4)"));
}

TEST_CASE("another upstream is a gain") {
  CHECK(access_between("allow: [a.test]", R"(allow: [{host: a.test, upstream: "10.0.0.1:80"}])") ==
        Lines{"sandbox.dev gain a.test:80,443 via 10.0.0.1:80", "sandbox.dev lose a.test:80,443"});
}

TEST_CASE("new sandboxes, pools and builds gain, and what a shared policy gives is said once") {
  const Reviewed reviewed("", R"(
    egress: {web: {allow: [a.test]}, own: {allow: [b.test]}, unused: {allow: [c.test]}}
    templates: {tiny: {from: {builtin: busybox}, egress: own}}
    pools: {agents: {template: tiny, egress: [web, own]}}
    sandboxes: {dev: {template: tiny, count: 3, egress: web}, closed: {template: tiny}})");

  CHECK(reviewed.access() ==
        Lines{"pool.agents sandbox.dev[0..2] gain a.test:80,443", "pool.agents template.tiny gain b.test:80,443"});
}

TEST_CASE("access that an apply never confirmed is still a gain") {
  Reviewed reviewed(with_policy("allow: [a.test]"), with_policy("allow: [a.test]"));
  planner::Record& sandbox = reviewed.state.records.at(1);
  sandbox.existed = false;
  sandbox.status = planner::Status::kPending;
  reviewed.plan_again();

  CHECK(reviewed.access() == Lines{"sandbox.dev gain a.test:80,443"});
}

TEST_CASE("a targeted plan names the access of its targets' policies alone") {
  const auto fleet = [](std::string_view host) {
    return fmt::format(R"(
      egress: {{one: {{allow: [one.{0}]}}, two: {{allow: [two.{0}]}}}}
      sandboxes: {{a: {{template: tiny, egress: one}}, b: {{template: tiny, egress: one}}, c: {{template: tiny, egress: two}}}})",
                       host);
  };
  Reviewed reviewed(fleet("old.test"), fleet("new.test"));
  reviewed.plan_again({.targets = {"sandbox.a"}});

  CHECK(reviewed.access() ==
        Lines{"sandbox.a sandbox.b gain one.new.test:80,443", "sandbox.a sandbox.b lose one.old.test:80,443"});
}

TEST_CASE("one new rule among 10,000, for 10,000 sandboxes, is one line") {
  std::string hosts;
  for (int index = 1; index < 10'000; ++index) hosts += fmt::format("h{}.test, ", index);
  const auto fleet = [&](std::string_view last) {
    return fmt::format(
        "egress: {{web: {{allow: [{}{}]}}}}\nsandboxes: {{dev: {{template: tiny, count: 10000, egress: web}}}}", hosts,
        last);
  };

  CHECK(Reviewed(fleet("h1.test"), fleet("new.test")).access() == Lines{"sandbox.dev[0..9999] gain new.test:80,443"});
}

}  // namespace
}  // namespace space::test
