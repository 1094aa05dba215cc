#include <fmt/core.h>

#include "planner/manifest/sources.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

// Every module from outside is the folder "module" of one root, and every tag has one digest.
class OneSource final : public planner::OutsideSources {
 public:
  planner::ModuleFolder builtin(const std::string& name) override { return git("", name, "", ""); }
  planner::ModuleFolder git(const std::string& /*module*/, const std::string& url, const std::string& /*ref*/,
                            const std::string& /*subfolder*/) override {
    return {files.path() / "root", files.path() / "root/module", url};
  }
  std::string image(const std::string& /*resource*/, const std::string& reference) override {
    return reference + "@sha256:" + std::string(64, digit);
  }

  Folder files;
  char digit = 'a';
};

}  // namespace

TEST_CASE("values, resources, paths and secrets cross nested modules in both directions") {
  const Folder folder(head() + R"(variables: {token: {sensitive: true, default: hunter2}}
modules:
  team:
    source: ./team
    inputs: {base: "${{ template.tiny }}", token: "${{ var.token }}"}
  built: {source: ./built, inputs: {script: ./ours.sh}, depends_on: [pool.p]}
pools: {p: {template: tiny, egress: "${{ module.team.policy }}"}}
sandboxes: {last: {template: tiny, depends_on: module.team}}
outputs: {where: "${{ module.team.where }}"})");
  folder.write("ours.sh", "echo");
  folder.write("built/main.yaml", R"(variables: {script: {type: string}}
templates: {t: {from: {builtin: busybox}, files: {/s: {source: "${{ var.script }}"}}}})");
  folder.write("team/main.yaml", R"(variables: {base: {}, token: {type: string}}
modules: {net: {source: ../net}}
sandboxes: {dev: {template: "${{ var.base }}", env: {T: "${{ var.token }}"}}}
outputs: {policy: "${{ module.net.policy }}", where: "${{ sandbox.dev.address }}"}
moved: {sandbox.old: sandbox.dev, module.network: module.net}
checks: {few: {max_count: 1}})");
  folder.write("net/main.yaml", "egress: {web: {allow: [a.test]}}\noutputs: {policy: '${{ egress.web }}'}");

  const planner::Manifest manifest = folder.load();

  CHECK(std::ranges::is_sorted(manifest.resources, {}, &providers::Resource::address));
  CHECK(folder.resource("pool.p").attributes["egress"] == Json::array({"module.team.module.net.egress.web"}));
  CHECK(folder.resource("module.team.module.net.egress.web").places.at("allow a.test") == "net/main.yaml:1");
  CHECK(providers::masked(folder.resource("module.team.sandbox.dev").attributes)["env"]["T"] == "(sensitive)");
  CHECK(folder.resource("module.built.template.t").uploads.at(0).file.filename() == "ours.sh");
  CHECK(to_json(folder.resource("module.built.template.t").depends_on) == Json::array({"pool.p"}));
  CHECK(folder.resource("sandbox.last").depends_on.size() == 2);
  CHECK(manifest.outputs.at("where").value == "module.team.sandbox.dev");
  CHECK(manifest.outputs.size() == 1);
  CHECK(manifest.moves.at(1).from.text() == "module.team.module.network");
  CHECK(manifest.checks.at(0).name == "module.team.check.few");
  CHECK(manifest.checks.at(0).from == Lines{"module.team"});
}

TEST_CASE("a mistake in a module shows the way to it through every level") {
  const Folder folder(head() + R"(modules:
  team: {source: ./team}
  gone: {source: ./tema}
  many: {source: ./team, count: 2}
  remote: {git: "https://git.example.com/a.git"}
  chosen: {source: "${{ var.a }}"}
outputs: {a: "${{ module.team.nothing }}", b: "${{ module.gone.unknown }}"}
)");
  folder.write("team/main.yaml", R"(modules:
  ci:
    source: ./ci
    inputs: {size: many, sise: 1}
  loop: {source: ..}
)");
  folder.write("team/ci/main.yaml", R"(fleet: other
variables: {size: {type: integer}, needed: {}}
templates:
  runner:
    from: {builtin: busybox}
    memory: 512
sandboxes: {a: {template: tiny}}
)");

  check_golden("language/modules.txt", folder.report());
}

TEST_CASE("a cycle through the inputs and outputs of modules is reported with its path") {
  const Folder folder(head() + "modules: {a: {source: ./m, inputs: {in: '${{ module.a.out }}'}}}");
  folder.write("m/main.yaml", "variables: {in: {}}\noutputs: {out: '${{ var.in }}'}");

  CHECK_THAT(folder.report(), contains("cycle: module.a.var.in -> module.a.output.out -> module.a.var.in"));
}

TEST_CASE("modules that multiply or nest without end stop at a limit") {
  const auto [levels, second, expected] = GENERATE(table<int, bool, std::string>(
      {{14, true, "more than the limit of 1000 modules"}, {20, false, "deeper than the limit of 16"}}));
  const Folder folder(head() + "modules: {a: {source: ./m0}}");
  for (int n = 0; n < levels; ++n) {
    folder.write(fmt::format("m{}/main.yaml", n),
                 fmt::format("modules: {{a: &a {{source: ../m{}}}{}}}", n + 1, second ? ", b: *a" : ""));
  }
  folder.write(fmt::format("m{}/main.yaml", levels), "version: 1");

  CHECK_THAT(folder.report(), contains(expected));
}

TEST_CASE("no module is read from outside the repository, by path or by link") {
  const Folder outside;
  outside.write("main.yaml", "egress: {theirs: {}}");
  const std::string source = GENERATE(as<std::string>(), "..", "./link", "./holds-link");
  const Folder folder(head() + "modules: {a: {source: " + source + "}}");
  fs::create_directory_symlink(outside.path(), folder.path() / "link");
  make_folders(folder.path() / "holds-link");
  fs::create_symlink(outside.path() / "main.yaml", folder.path() / "holds-link/main.yaml");

  CHECK_THAT(folder.report(), contains("leads outside the fleet's folder"));
}

TEST_CASE("a module from outside reads only its own files, and a pinned digest is in the hash") {
  OneSource source;
  source.files.write("beyond", "x");
  source.files.write("root/shared", "x");
  const auto module_reading = [&](const std::string& path) {
    source.files.write("root/module/main.yaml",
                       "templates: {t: {from: {image: a:1}, files: {/f: {source: " + path + "}}}}");
  };
  Folder folder(head() + "modules: {a: {git: repo, ref: v1}}");
  folder.options().sources = &source;

  module_reading("../shared");
  const Json before = folder.resource("module.a.template.t").attributes;
  source.digit = 'b';
  CHECK_THAT(before["from"]["image"].as_string(), contains("@sha256:aaaa"));
  CHECK_FALSE(folder.resource("module.a.template.t").attributes["hash"] == before["hash"]);

  module_reading("../../beyond");
  CHECK_THAT(folder.report(), contains("repo/module/main.yaml:1:") && contains("leads outside the module's own files"));
}

}  // namespace space::test
