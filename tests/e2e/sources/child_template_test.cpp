#include "tests/e2e/sources/fixtures.hpp"

namespace space::test {
namespace {

std::string family(const std::string& parent, const std::string& greeting) {
  return fmt::format(R"(
    templates:
      {0}:
        from: {{builtin: busybox}}
        files: {{/etc/greeting: {{content: {1}}}}}
        env: {{A: parent, B: parent}}
        user: user
        memory: 192MiB
        disk: 64MiB
      child:
        from: {{template: {0}}}
        files: {{/etc/child: {{content: child}}}}
        run: ['cat /etc/greeting /etc/child > seen', 'dd if=/dev/zero of=big bs=1M count=70 && rm big']
        env: {{B: child}}
        workdir: /srv/app
        disk: 256MiB
      grandchild: {{from: {{template: child}}, env: {{C: grandchild}}}}
    sandboxes:
      old: {{template: {0}}}
      young: {{template: grandchild}}
)",
                     parent, greeting);
}

TEST_CASE("a template built on another has its files, defaults and sizes, and leaves it as it was") {
  const SourcesHome home(Environment{});
  home.apply(family("parent", "hello"));

  CHECK(home.exec("sandbox.young", R"sh(echo $(cat seen) $A $B $C $(id -un) $PWD $(stat -c %U .))sh").out ==
        "hellochild parent child grandchild user /srv/app user\n");
  CHECK(home.exec("sandbox.old", "ls /etc/child /srv/app 2>/dev/null; echo $B").out == "parent\n");
  CHECK(home.json({"plan"})["has_changes"] == false);
}

TEST_CASE("a change to a template replaces those built on it, and a rename does not") {
  const SourcesHome home;
  home.write_manifest(family("parent", "hello"));
  const Json first = home.json({"plan"});
  for (const Json& change : first["changes"].items()) CHECK(change["after"]["memory"] == "192MiB");
  home.apply(family("parent", "hello"));

  home.write_manifest(family("parent", "changed"));
  CHECK(home.json({"plan"})["summary"]["replace"] == 5);

  home.write_manifest(family("renamed", "hello") + "    moved: [{from: template.parent, to: template.renamed}]\n");
  const Json renamed = home.json({"plan"});
  for (const char* action : {"create", "replace", "delete"}) CHECK(renamed["summary"][action] == 0);

  home.write_manifest("templates: {a: {from: {template: b}}, b: {from: {template: a}}}");
  CHECK_THAT(home.refusal({"validate"}), contains("template.a -> template.b"));
  home.write_manifest("templates: {a: {from: {builtin: busybox}}, b: {from: {template: a}, disk: 1GiB}}");
  CHECK_THAT(home.refusal({"validate"}), contains("disk is smaller than the 4GiB of template.a"));
}

}  // namespace
}  // namespace space::test
