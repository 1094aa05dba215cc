#include <fmt/core.h>

#include "planner/report/markdown.hpp"
#include "support/base/process.hpp"
#include "tests/kit/plan_schema.hpp"
#include "tests/unit/fleet/reviewed.hpp"

namespace space::test {
namespace {

constexpr std::string_view kBefore = R"(
  egress:
    mirror: {allow: [mirror.example.com]}
    code: {allow: [api.code.test]}
  pools:
    agents: {template: tiny, warm: 4, max: 20, egress: code}
  sandboxes:
    builder: {template: tiny, count: 2, egress: mirror}
    scratch: {template: tiny, egress: mirror}
    db: {template: tiny, cpus: 4, lifecycle: {prevent_destroy: true}}
    old: {template: tiny, count: 2, memory: 1GiB}
    typo: {template: tiny, env: {A: b}}
  checks:
    small: {from: "*", max_count: 30}
    offline: {from: sandbox.builder, cannot_reach: "https://api.code.test/"}
  outputs: {size: 2, gone: x})";

constexpr std::string_view kAfter = R"(
  egress:
    mirror: {allow: [mirror.example.com]}
    code:
      allow:
        - "*.code.test"
        - {host: git.test, port: 8443, upstream: "192.0.2.7:443"}
      deny: [ads.code.test]
  pools:
    agents: {template: tiny, warm: 8, max: 40, egress: code, lifecycle: {prevent_destroy: true}}
  sandboxes:
    builder: {template: tiny, count: 6, egress: mirror}
    scratch: {template: tiny, disk: 8GiB}
    new: {template: tiny, count: 2, memory: 1GiB}
    fixed: {template: tiny, env: {A: b}}
    undone: {template: tiny, cpus: 3}
  moved: [{from: sandbox.old, to: sandbox.new}]
  checks:
    small: {from: "*", max_count: 40}
    offline: {from: sandbox.builder, cannot_reach: "https://api.code.test/"}
    no-web: {from: "pool.*", cannot_reach: "https://www.code.test/"}
  outputs: {size: 6, hosts: [a.test]})";

// By GitHub's own parser, with raw HTML let through.
std::string rendered(const std::string& markdown) {
  return run_checked({.argv = {"cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"}}, 120s,
                     markdown);
}

std::string outside_code(std::string html) {
  for (size_t start = html.find("<code"); start != std::string::npos; start = html.find("<code", start)) {
    html.erase(start, html.find("</code>", start) + std::string_view("</code>").size() - start);
  }
  return html;
}

TEST_CASE("a plan with all that a reviewer can meet reads as in the golden files, and fits the schema") {
  Reviewed reviewed(kBefore, kAfter);
  reviewed.node().node = {.capacity = wire::Amounts{32, Bytes::gib(8), Bytes::gib(500)}, .keeps_disks_for = 3 * 86'400};
  reviewed.node().kept_disks = {{"sandbox-earlier", "sandbox.undone", 4'102'000'000, 4'102'444'800}};
  reviewed.plan_again();
  reviewed.context.commit = "4f1c9e2000000000000000000000000000000000";
  reviewed.context.notices = {{"behind", "commit 4f1c9e2 is behind the last applied one."}};
  reviewed.context.warnings = planner::plan_warnings(reviewed.plan, reviewed.observed, {{"local", "tcg"}});

  check_golden("fleet/plan.txt", reviewed.text());
  check_golden("fleet/plan.md", reviewed.markdown());
  check_golden("fleet/plan.json", reviewed.json().dump_indented() + "\n");
  CHECK(plan_schema_faults(reviewed.json()).empty());

  Json wrong = reviewed.json();
  wrong.set("widens", "yes");
  wrong.set("undocumented", 1);
  CHECK_THAT(plan_schema_faults(wrong), contains("'yes'") && contains("undocumented"));

  reviewed.plan_again({.restore = {"sandbox.undone"}});
  CHECK_THAT(reviewed.text(),
             contains("sandbox.undone will be created, from its kept disk\n") && !contains("--restore"));
}

TEST_CASE("the moves that a plan suggests can be pasted") {
  const std::string after = "sandboxes: {b: {template: tiny, for_each: [x]}}\n";
  const std::string before = "sandboxes: {a: {template: tiny}}";
  const std::string text = Reviewed(before, after).text();
  const size_t start = text.find("\nmoved:\n");
  REQUIRE(start != std::string::npos);
  const Reviewed pasted(before, after + text.substr(start, text.find("\n\n", start) - start));

  CHECK_THAT(pasted.text(), contains(R"(  > sandbox.a moves to sandbox.b["x"])") && contains("0 to delete"));
}

TEST_CASE("every form says that a sensitive value changes, and none shows it or its fingerprint") {
  const std::string text = fmt::format(R"(
    variables: {{token: {{type: string, sensitive: true}}}}
    sandboxes: {{dev: {{template: tiny, env: {{SHORT: "${{{{ var.token }}}}", LONG: "{}\n${{{{ var.token }}}}"}}}}}}
    outputs: {{token: {{value: "${{{{ var.token }}}}", sensitive: true}}}})",
                                       std::string(100, 'x'));
  const Reviewed reviewed(manifest_of(text, {.variables = {"token=first-secret"}}),
                          manifest_of(text, {.variables = {"token=second-secret"}}));

  CHECK_THAT(reviewed.text(), contains("(sensitive) -> (sensitive)") && contains("- (sensitive)\n") &&
                                  contains("output.token will change\n      value: (sensitive)"));
  CHECK(reviewed.json()["changes"].items().at(0)["changed"] == Json::array({"env"}));
  for (const std::string& form : {reviewed.text(), reviewed.markdown(), reviewed.json().dump()}) {
    CHECK_THAT(form, !contains("-secret") && !contains(std::string(providers::kMarkerEdge)) &&
                         !contains(providers::fingerprint_of("test", "token", "second-secret")));
  }
}

TEST_CASE("users' text stays text in Markdown") {
  const std::string odd =
      "@ann #12 <img src=x> </details> [a](http://b.test) www.c.test *d* | ``` ` ~~e~~ :tada:\n```\n# f";
  planner::Manifest manifest = manifest_of("sandboxes: {dev: {template: tiny}}");
  manifest.resources.front().address.key = odd;
  manifest.resources.front().attributes.set("env", Json::object({{"A", odd + odd}}));
  manifest.outputs[odd] = {odd};
  Reviewed reviewed(manifest_of(""), manifest);
  reviewed.context.installation = odd;
  reviewed.context.notices = {{"other_folder", odd}, {"other_folder", "`" + odd}};
  reviewed.context.warnings = {{"strays", "`a`@ann `` `@ann`` <b>. (@ann) -@ann \\`@ann`"}};
  const std::string html = rendered(reviewed.markdown());

  CHECK_THAT(html, contains("<code>@ann</code>") && contains("&lt;img src=x&gt;"));
  for (const char* part : {"@", "#", "<img", "<a ", "<em>d", "<del", "<h1", "<b>", "<table", ":tada", "www."}) {
    CHECK_THAT(outside_code(html), !contains(part));
  }
  CHECK(planner::markdown_text("see `space drift`, in ci/prod.") == "see `space drift`, in `ci/prod`.");
  CHECK(planner::clipped("aé", 2) == "a... (2 bytes left out)");
}

TEST_CASE("Markdown groups like changes across blocks, and text within one") {
  const Reviewed reviewed("", "sandboxes: {a: {template: tiny}, b: {template: tiny, for_each: [x, y]}}");

  CHECK_THAT(reviewed.markdown(), contains(R"(+ sandbox.a, sandbox.b["x"], sandbox.b["y"] will be created (3 alike))"));
  CHECK_THAT(reviewed.text(), contains(R"(  + sandbox.b["x"], sandbox.b["y"] will be created (2 alike))"));
}

TEST_CASE("Markdown fits a comment however large the plan, and keeps what is destroyed in sight") {
  const auto fleet = [](int first, int count, std::string_view value) {
    std::string egress = "egress:\n";
    std::string sandboxes = "sandboxes:\n";
    for (int index = first; index < first + count; ++index) {
      egress += fmt::format("  p{0}: {{allow: [{1}.h{0}.test]}}\n", index, value);
      sandboxes += fmt::format("  s{0}: {{template: tiny, egress: p{0}, env: {{N: {1}{0}}}}}\n", index, value);
    }
    return manifest_of(egress + sandboxes);
  };
  Reviewed many(fleet(0, 2000, "a"), fleet(1000, 2000, "b"));
  many.context.notices.assign(200, {"other_folder", std::string(5000, '`')});
  many.context.warnings = many.context.notices;
  many.context.installation = std::string(100'000, '`');
  CHECK(many.markdown().size() < 64'000);
  CHECK_THAT(many.markdown(), contains("- 1000 sandboxes will be deleted") && contains("more entries are left out") &&
                                  contains("shortened to fit"));

  planner::Manifest huge = manifest_of("sandboxes: {a: {template: tiny, disk: 8GiB}, z: {template: tiny, disk: 9GiB}}");
  std::string lines;
  for (int index = 0; index < 2000; ++index) lines += std::string(500, '`') + '\n';
  huge.resources.front().attributes.set("env", Json::object({{"A", lines}}));
  const Reviewed one(manifest_of("sandboxes: {a: {template: tiny}, z: {template: tiny}}"), huge);
  CHECK(one.markdown().size() < 64'000);
  CHECK_THAT(one.markdown(), contains("lines left out") && contains("bytes left out") &&
                                 contains("-/+ sandbox.z will be replaced") && contains("4GiB -> 9GiB"));
}

}  // namespace
}  // namespace space::test
