#include "tests/unit/manifest/folder.hpp"

#include <sys/stat.h>

namespace space::test {
namespace {

std::string template_with_source(const std::string& path) {
  return "version: 1\nfleet: test\ntemplates: {t: {from: {builtin: busybox}, files: {/f: {source: " + path + "}}}}\n";
}

}  // namespace

TEST_CASE("the files of a folder are merged, and may repeat its version and name") {
  const Folder folder(head());
  folder.write("a.yml", "sandboxes: {a: {template: tiny, egress: web}}");
  folder.write("B.YAML", "version: 1\nfleet: test\negress: {web: {allow: [a.test]}}\nsandboxes: {b: {template: tiny}}");
  folder.write("below/c.yaml", "sandboxes: {c: {template: tiny}}");

  Lines addresses;
  for (const auto& resource : folder.load().resources) addresses.push_back(resource.address.text());

  CHECK(addresses == Lines{"egress.web", "sandbox.a", "sandbox.b", "template.tiny"});
  CHECK(folder.report().empty());
}

TEST_CASE("a resource in two files is an error that names both") {
  const Folder folder(head());
  folder.write("more.yaml", "templates:\n  tiny: {from: {builtin: busybox}}\n");

  CHECK_THAT(folder.report(),
             contains("more.yaml:2:3: error: duplicate template \"tiny\": it is also declared at fleet.yaml:3:13"));
}

TEST_CASE("a fleet needs its version and one name") {
  const Folder two(head());
  two.write("other.yaml", "fleet: other\n");

  CHECK_THAT(two.report(), contains("this fleet is called \"test\" at fleet.yaml:2:8"));
  CHECK_THAT(Folder("fleet: test\n").report(), contains("the manifest has no \"version\""));
  CHECK_THAT(Folder("version: 1\nsandboxes: {}\n").report(), contains("the manifest has no \"fleet\""));
  CHECK(Folder("version: 1\nfleet: test\n").load().resources.empty());
}

TEST_CASE("another program's YAML is passed over with a warning") {
  const std::string text = GENERATE(
      as<std::string>(), "version: '3.9'\nservices:\n  web: {image: nginx}\n",
      "version: 1\nservices: {web: {image: a}}",
      "builders: 3\ntemplate: python\npools: 2\negress: web\nlabels: {a: b}\n", "version: 1.2.3\n",
      "stages: [test]\nvariables: {A: b}\ntest:\n  script: !reference [.setup, script]\n",
      "trigger: [main]\npool: {vmImage: ubuntu-latest}\n", "tools: {go: {version: 1}}\n", "- hosts: all\n",
      "apiVersion: v1\nkind: Pod\nkind: Pod\n---\nspec: {template: {spec: {}}}\n", "", "# all commented out\n");
  const Folder folder(head());
  folder.write("other.yml", text);

  INFO(text);
  CHECK(folder.report().starts_with("other.yml: warning: not part of the fleet"));
  CHECK(folder.load().warnings.size() == 1);
  CHECK(folder.attributes() == Folder(head()).attributes());
}

TEST_CASE("a fleet's file with a mistake is never passed over") {
  const std::string text =
      GENERATE(as<std::string>(), "sandboxs:\n  a: {template: tiny}\n", "sandboxs:\n", "Sandboxes: {a: {templat: x}}",
               "sandbox: {template: tiny}", "note: x\npool: {a: {warm: 1}}", "vms: {a: {template: tiny, count: 2}}",
               "sandboxes:\n- name: a\n", "sandboxes:\n\ta: {}\n", "note: \"open\nsandboxes: {}\n", "[unclosed",
               "stores: {a: {}}", "note: x\n---\nsandboxes: {}\n", "  note: x\nsandboxes: {}\n", "\xFF\x01");
  const Folder folder(head());
  folder.write("other.yml", text);

  INFO(text);
  CHECK_THAT(error_of([&] { folder.load(); }).cause(), contains("other.yml:"));
}

TEST_CASE("a hidden file is never part of the fleet, and gets a warning only if it looks as if it were") {
  const Folder folder(head());
  folder.write(".gitlab-ci.yml", "variables: {A: b}\n");
  folder.write("._fleet.yaml", std::string("\0\5\26\7", 4));
  fs::create_symlink("ann@host.1234", folder.path() / ".#fleet.yaml");
  CHECK(folder.report().empty());

  folder.write(".old.yaml", "sandboxes: {a: {template: tiny}}");
  CHECK(folder.report().starts_with(".old.yaml: warning: not part of the fleet: its name starts with a dot"));
  CHECK(folder.load().resources.size() == 1);
}

TEST_CASE("an empty or wrong folder or file is an error") {
  const Folder folder;
  CHECK_THAT(folder.report(), contains("error: there is no fleet in this folder"));
  CHECK_THAT(folder.report("missing"), contains("missing: error: there is no such file or folder"));
  CHECK_THAT(folder.report(""), contains("error: there is no such file or folder"));

  folder.write("compose.yml", "services: {web: {image: nginx}}");
  folder.write("fleet.yaml", "");
  CHECK_THAT(folder.report(), contains("error: there is no fleet in this folder"));
  CHECK_THAT(folder.report("fleet.yaml"), contains("error: the file is empty"));
  CHECK_THAT(folder.report("compose.yml"), contains("error: unknown key \"services\""));
}

TEST_CASE("a manifest that cannot be opened is an error, and a pipe is not waited for") {
  const Folder folder(head());
  fs::create_symlink("gone", folder.path() / "dangling.yaml");
  REQUIRE(mkfifo((folder.path() / "pipe.yaml").c_str(), 0600) == 0);

  CHECK_THAT(folder.report(), contains("dangling.yaml: error: cannot read"));
  CHECK_THAT(folder.report(), contains("pipe.yaml: error: this is not a regular file"));
}

TEST_CASE("a file that does not parse causes no errors about what it declares") {
  const Folder folder("version: 1\nfleet: test\ntemplates: {tiny: {from: [}}\n");
  folder.write("more.yaml", "sandboxes: {a: {template: tiny, cpus: 0}}");

  CHECK_THAT(folder.report(), contains("cpus must be"));
  CHECK_THAT(folder.report(), !contains("unknown template"));
}

TEST_CASE("the fleet's name can be read while the rest is wrong") {
  CHECK(planner::load_fleet_name(Folder(head() + "sandboxes: {a: {template: gone}}").path()) == "test");
  CHECK(planner::load_fleet_name(Folder(head() + "sandboxes:\n  a: \"open\n").path()) == "test");
  CHECK(error_of([] { planner::load_fleet_name(Folder().path()); }).code() == "invalid_manifest");
  CHECK(error_of([] { planner::load_fleet_name(Folder("fleet: a\n---\nfleet: b\n").path()); }).code() ==
        "invalid_manifest");
}

TEST_CASE("a path cannot leave the folder, or the git repository if there is one") {
  const Folder folder;
  folder.write("secret", "x");
  folder.write("repo/shared/motd", "hello");
  make_folders(folder.path() / "repo/fleet");
  fs::create_symlink("../../secret", folder.path() / "repo/fleet/link");
  const auto report = [&](const std::string& path) {
    folder.write("repo/fleet/fleet.yaml", template_with_source(path));
    return folder.report("repo/fleet");
  };
  CHECK_THAT(report("../shared/motd"), contains("leads outside the fleet's folder"));

  folder.write("repo/.git/config", "token");
  CHECK(report("../shared/motd").empty());
  CHECK_THAT(report("../shared/mtod"), contains("did you mean \"motd\"?"));
  CHECK_THAT(report("../shared"), contains("is not a regular file"));
  CHECK_THAT(report("../.git/config"), contains("leads into git's own folder"));
  CHECK_THAT(report((folder.path() / "secret").string()), contains("is an absolute path"));
  for (const char* path : {"../../secret", "../../secrets", "link"}) {
    CHECK_THAT(report(path), contains("leads outside the git repository"));
  }

  fs::create_symlink("../../secret", folder.path() / "repo/fleet/more.yaml");
  CHECK_THAT(report("../shared/motd"), contains("more.yaml: error: \"more.yaml\" leads outside"));
}

}  // namespace space::test
