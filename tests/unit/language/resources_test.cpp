#include <fmt/core.h>

#include <set>

#include "tests/unit/manifest/folder.hpp"

namespace space::test {

TEST_CASE("every kind repeats by count or for_each, and an instance is named by an expression") {
  const Folder folder(R"(version: 1
fleet: test
egress: {to: {for_each: {b: b.test, a: a.test}, allow: "${{ each.value }}"}}
templates: {t: {count: 2, from: {builtin: busybox}, cpus: "${{ count.index + 1 }}"}}
pools: {p: {for_each: [a], template: "${{ template.t[1] }}", egress: "${{ egress.to[each.key] }}"}}
sandboxes: {none: {count: 0, template: "${{ template.t[count.index + 5] }}"}})");

  const providers::Resource pool = folder.resource(R"(pool.p["a"])");

  CHECK(folder.load().resources.size() == 5);
  CHECK(to_json(pool.uses) == Json::array({R"(egress.to["a"])", "template.t[1]"}));
  CHECK(pool.attributes["cpus"] == 2);
  CHECK(folder.resource(R"(egress.to["b"])").attributes["allow"] == Json::array({"b.test"}));
}

TEST_CASE("host names are distinct DNS labels whatever the keys are") {
  const Folder folder(head() + "sandboxes: {dev: {template: tiny, for_each: [ann, Ann, a.b, a_b, a-b, é, '-', " +
                      std::string(100, 'x') + "1, " + std::string(100, 'x') + "2]}}");
  std::set<std::string> names;
  for (const auto& resource : folder.load().resources) {
    if (resource.address.kind != "sandbox") continue;
    const std::string name = folder.goal(resource.address.text())["hostname"].as_string();
    CHECK_THAT(name, Catch::Matchers::Matches("[a-z0-9][a-z0-9-]{0,61}[a-z0-9]"));
    names.insert(name);
  }

  CHECK(names.size() == 9);
  CHECK(names.contains("dev-ann"));
}

TEST_CASE("lifecycle, depends_on and places are kept beside the attributes") {
  const Folder folder(head() + R"(egress:
  web:
    allow: [A.test]
    deny: [{host: "*.b.test"}]
pools: {p: {template: tiny}}
sandboxes:
  db: {template: tiny, count: 2}
  app:
    template: tiny
    env: {POOL: "${{ pool.p.name }}"}
    depends_on: [sandbox.db, template.tiny]
    lifecycle: {prevent_destroy: false, ignore_changes: [memory, env.TAG]})");

  const providers::Resource app = folder.resource("sandbox.app");

  CHECK(to_json(app.depends_on) == Json::array({"pool.p", "sandbox.db[0]", "sandbox.db[1]"}));
  CHECK(app.lifecycle == providers::Lifecycle{false, {"env.TAG", "memory"}});
  CHECK(app.attributes.find("lifecycle") == nullptr);
  CHECK_FALSE(folder.resource("pool.p").lifecycle.prevent_destroy);
  CHECK(to_json(folder.resource("egress.web").places) ==
        Json::object({{"allow a.test", "fleet.yaml:6"}, {"deny *.b.test", "fleet.yaml:7"}}));
}

TEST_CASE("a chain of depends_on may be as long as the fleet") {
  std::string text = head() + "sandboxes:\n  s20000: {template: tiny}\n";
  for (int n = 0; n < 20'000; ++n)
    text += fmt::format("  s{}: {{template: tiny, depends_on: sandbox.s{}}}\n", n, n + 1);

  CHECK(Folder(text).load().resources.size() == 20'002);
}

TEST_CASE("moves are read from a list or a map, and checks in canonical form") {
  const std::string moved =
      GENERATE(as<std::string>(), "[{from: sandbox.old, to: 'sandbox.a[0]'}]", "\n  sandbox.old: sandbox.a[0]");
  const Folder folder(head() + R"(sandboxes: {a: {template: tiny, count: 1}}
checks:
  small: {max_memory: 1GiB}
  closed: {from: [sandbox.a, "*"], cannot_reach: "https://A.test:443", method: post}
moved: )" + moved);

  const planner::Manifest manifest = folder.load();

  CHECK(to_json(manifest.moves).dump() == R"([{"from":"sandbox.old","to":"sandbox.a[0]"}])");
  CHECK(manifest.checks ==
        std::vector<planner::Check>{
            {"check.closed", planner::CheckType::kCannotReach, {"*", "sandbox.a"}, "https://a.test/", "POST"},
            {"check.small", planner::CheckType::kMaxMemory, {"*"}, "", "", 1 << 30}});
  CHECK(manifest.check_places.at("check.small") == "fleet.yaml:6");
}

TEST_CASE("a mistake in a repetition, an edge, a move or a check is an error that says so") {
  const std::string a = "sandboxes: {a: {template: tiny";
  const auto [text, expected] = GENERATE_COPY(table<std::string, std::string>(
      {{a + ", count: '${{ 100000 + 1 }}'}}", "count must be a whole number from 0 to 100000"},
       {a + ", count: 1, for_each: [a]}}", "both count and for_each"},
       {a + ", for_each: 3}}", "a list of text or a map"},
       {a + ", for_each: [x, x]}}", "for_each has \"x\" twice"},
       {a + ", for_each: [\"\\n\"]}}", "cannot be a key"},
       {a + ", for_each: [], cpus: 0}}", "cpus must be"},
       {a + ", count: '${{ length(sandbox.a) }}'}}", "cycle: sandbox.a -> sandbox.a"},
       {a + ", egress: e}}\negress: {e: {count: 1}}", "${{ egress.e[0] }}"},
       {a + ", egress: '${{ template.tiny }}'}}", "template.tiny is none"},
       {a + ", env: {A: '${{ template.tiny }}'}}}", "add .name or .address"},
       {a + ", lifecycle: {ignore_changes: [memroy]}}}", "did you mean \"memory\"?"},
       {a + ", lifecycle: {ignore_changes: [cpus.a]}}}", "not one key of a map"},
       {a + ", lifecycle: {prevent_destroy: yes}}}", "true or false"},
       {a + ", depends_on: [sandbox.b]}}", "unknown sandbox \"b\""},
       {a + ", depends_on: [tiny]}}", "is not an address"},
       {a + ", depends_on: sandbox.b}, b: {template: tiny, depends_on: sandbox.a}}",
        "cycle: sandbox.a -> sandbox.b -> sandbox.a"},
       {a + ", count: 9000, depends_on: sandbox.b}, b: {template: tiny, count: 9000}}", "the limit of"},
       {"---\ntemplates: {a: {from: {template: b}}, b: {from: {template: a}}}",
        "cycle: template.a -> template.b -> template.a"},
       {a + "}}\nmoved: {pool.a: sandbox.a}", "a move keeps the kind"},
       {a + "}}\nmoved: {sandbox.a: sandbox.b}", "is still declared"},
       {a + "}}\nmoved: {sandbox.b: sandbox.a, sandbox.c: sandbox.a}", "two things are moved"},
       {a + "}}\nmoved: {sandbox.b: sandbox.c}", "warning: sandbox.c is not declared"},
       {a + "}}\nchecks: {c: {from: sandbox.b, max_count: 1}}", "matches no sandbox or pool"},
       {a + "}}\nchecks: {c: {from: [], max_count: 1}}", "from is empty"},
       {a + "}}\nchecks: {c: {can_reach: 'https://a.test'}}", "needs the key \"from\""},
       {a + "}}\nchecks: {c: {max_count: 1, max_memory: 1GiB}}", "exactly one of"}}));

  CHECK_THAT(Folder(head() + text).report(), contains(expected));
}

}  // namespace space::test
