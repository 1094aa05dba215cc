#include "agent/wire/goals.hpp"
#include "providers/registry.hpp"
#include "support/crypto/hash.hpp"
#include "support/policy/policy.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

using providers::Address;
using providers::Effect;

std::string with_template(const std::string& keys) {
  return "version: 1\nfleet: test\negress: {web: {allow: [a.test]}}\nsandboxes: {dev: {template: t}}\ntemplates: {t: "
         "{" +
         keys + "}}\n";
}

Effect effect(std::string_view kind, std::string_view attribute) {
  return providers::builtin_kinds().at(kind).effect_of(attribute);
}

}  // namespace

TEST_CASE("an address reads back as it was written, and sorts by meaning") {
  for (const char* text :
       {"template.python", "sandbox.a[10]", R"(sandbox.dev["a.\"b]"])", "module.ci.module.x.pool.p"}) {
    CHECK(Address::parse(text).text() == text);
  }
  for (const char* text : {"", "dev", "a.b.c", "a.b.c.d", "sandbox.", "sandbox.a[", "sandbox.a[-1]", "sandbox.a[x]"}) {
    CHECK(error_of([&] { Address::parse(text); }).code() == "bad_address");
  }
  CHECK(Address::parse("sandbox.a[2]") < Address::parse("sandbox.a[10]"));
}

// Stored state holds these, so a difference here would show as a change in every fleet after an upgrade.
TEST_CASE("attributes and hashes keep the form that has been released") {
  const Folder folder(R"(version: 1
fleet: test
templates:
  python:
    from: {debian: bookworm, packages: [python3, curl, curl], mirror: "http://mirror.example.com/debian/"}
    files: {/etc/motd: {content: "hello\n"}, /bin/start: {source: ./start.sh, mode: 755}, /empty: {content: ""}}
    run: [b, a]
    env: {LANG: C}
    user: app
    workdir: /srv/
    egress: web
  pulled: {from: {image: "registry.example.com/team/app"}, user: root, memory: 1g}
egress:
  none:
  web:
    allow: [B.example.com., "*.example.org", "a.example.com:8443", {host: m.test, upstream: "127.0.0.1:8080"}]
    deny: [ads.example.org]
pools:
  agents: {template: pulled, warm: 4}
sandboxes:
  dev: {template: python, egress: [web, none], cpus: 2, env: {}}
)");
  folder.write("start.sh", "#!/bin/sh\n");

  check_golden("manifest/attributes.json", folder.attributes().dump_indented() + "\n");
  CHECK(to_json(folder.resource("sandbox.dev").uses) == Json::array({"egress.none", "egress.web", "template.python"}));
}

TEST_CASE("a sandbox's template_hash follows the recipe and nothing else") {
  const auto hash = [](const std::string& keys) {
    return Folder(with_template(keys)).resource("sandbox.dev").attributes["template_hash"].as_string();
  };
  const std::string from = "from: {builtin: busybox}, ";

  for (const char* keys :
       {"egress: web", "cpus: 2", "memory: 1GiB", "disk: 8GiB", "revision: 1", "user: root", "run: []"}) {
    CHECK(hash(from + keys) == hash(from));
  }
  for (const char* keys :
       {"run: [a]", "env: {A: b}", "user: app", "workdir: /a", "revision: 2", "files: {/a: {content: a}}"}) {
    CHECK(hash(from + keys) != hash(from));
  }
  CHECK(hash("from: {debian: bookworm}") != hash(from));
  CHECK(hash(from + "run: [a, b]") != hash(from + "run: [b, a]"));
}

TEST_CASE("each change has its effect") {
  for (const char* key : {"from", "files", "run", "env", "user", "workdir", "revision", "disk", "hash"}) {
    CHECK(effect("template", key) == Effect::kReplace);
  }
  for (const char* key : {"egress", "cpus", "memory"}) CHECK(effect("template", key) == Effect::kInPlace);
  for (const char* key : {"template", "template_hash", "disk"}) CHECK(effect("sandbox", key) == Effect::kReplace);
  for (const char* key : {"cpus", "memory"}) CHECK(effect("sandbox", key) == Effect::kRestart);
  for (const char* key : {"egress", "env", "state", "isolation"}) CHECK(effect("sandbox", key) == Effect::kInPlace);
  for (const char* key : {"template", "template_hash", "disk", "cpus", "warm"})
    CHECK(effect("pool", key) == Effect::kInPlace);
  CHECK(effect("egress", "allow") == Effect::kInPlace);
}

TEST_CASE("local files are named by digest, and uploaded once") {
  const Folder folder(
      with_template("from: {archive: root.tar}, files: {/a: {source: ./a, mode: 0o600}, /b: {source: a}}"));
  folder.write("root.tar", "archive");
  folder.write("a", "file");

  const auto spec = from_json<wire::TemplateSpec>(folder.goal("template.t"));

  CHECK(spec.recipe.source.type == wire::SourceType::kArchive);
  CHECK(spec.recipe.source.name == crypto::digest_of("archive"));
  CHECK(spec.recipe.files.at(0).blob == crypto::digest_of("file"));
  CHECK(spec.recipe.files.at(0).mode == 0600);
  const auto uploads = folder.resource("template.t").uploads;
  CHECK(uploads.size() == 2);
  for (const auto& upload : uploads) CHECK(crypto::digest_of_file(upload.file) == upload.digest);
}

TEST_CASE("a local image is named by the digest of its manifest") {
  const Folder folder(with_template("from: {image: \"./images/app:v1\"}"));
  const auto blob = [&](const std::string& type, const std::string& bytes) {
    const std::string digest = crypto::digest_of(bytes);
    folder.write("images/app/blobs/sha256/" + digest.substr(7), bytes);
    return Json::object(
        {{"mediaType", "application/vnd.oci.image." + type}, {"digest", digest}, {"size", bytes.size()}});
  };
  const Json manifest = Json::object({{"schemaVersion", 2},
                                      {"config", blob("config.v1+json", R"({"os": "linux", "architecture": "amd64"})")},
                                      {"layers", Json::array({blob("layer.v1.tar", "layer")})}});
  Json entry = blob("manifest.v1+json", manifest.dump());
  entry.set("annotations", Json::object({{"org.opencontainers.image.ref.name", "v1"}}));
  folder.write("images/app/oci-layout", R"({"imageLayoutVersion": "1.0.0"})");
  folder.write("images/app/index.json",
               Json::object({{"schemaVersion", 2}, {"manifests", Json::array({entry})}}).dump());

  const auto spec = from_json<wire::TemplateSpec>(folder.goal("template.t"));

  CHECK(spec.recipe.source.type == wire::SourceType::kImageLayout);
  CHECK(spec.recipe.source.name == crypto::digest_of(manifest.dump()));
  CHECK(folder.resource("template.t").uploads.size() == 3);
}

TEST_CASE("a template's goal holds its recipe, and the ids of its build's policies") {
  const Folder folder(
      with_template("from: {debian: bookworm, packages: git}, run: id, user: app, env: {A: b}, egress: web"));

  const auto spec = from_json<wire::TemplateSpec>(folder.goal("template.t"));

  CHECK(spec.recipe.source.packages == Lines{"git"});
  CHECK(spec.recipe.run == Lines{"id"});
  CHECK(spec.recipe.defaults == wire::CommandDefaults{.user = "app", .env = {{"A", "b"}}});
  CHECK(spec.sizes == wire::Sizes{1, Bytes::mib(512), Bytes::gib(4)});
  CHECK(spec.policies == Lines{"id-web"});
  CHECK(folder.goal("sandbox.dev")["machine"]["policies"].items().empty());
}

TEST_CASE("a sandbox inherits the sizes that it leaves out, and has a DNS label for a host name") {
  const std::string longest(63, 'a');
  const Folder folder(
      head() + "sandboxes:\n  My_Box: {template: tiny, count: 1, memory: 1g, state: paused, isolation: kvm}\n  " +
      longest + ": {template: tiny, count: 1}\n  end_: {template: tiny}");

  const auto spec = from_json<wire::SandboxSpec>(folder.goal("sandbox.My_Box[0]"));

  CHECK(spec.machine == wire::MachineSpec{.template_id = "id-tiny",
                                          .sizes = {1, Bytes::gib(1), Bytes::gib(4)},
                                          .isolation = wire::Isolation::kKvm});
  CHECK(spec.state == wire::RunState::kPaused);
  CHECK(spec.hostname == "my-box-0");
  CHECK(folder.goal("sandbox." + longest + "[0]")["hostname"] == longest.substr(2) + "-0");
  CHECK(folder.goal("sandbox.end_")["hostname"] == "end");
}

TEST_CASE("a pool's max is never below its warm") {
  const Folder folder(head() + "pools: {a: {template: tiny}, b: {template: tiny, warm: 500}}");

  CHECK(folder.goal("pool.a")["warm"] == 1);
  CHECK(folder.goal("pool.a")["max"] == 100);
  CHECK(folder.goal("pool.b")["max"] == 500);
}

TEST_CASE("a policy's goal has one rule for each host and upstream") {
  const Folder folder(head() + R"(egress:
  web:
    allow: [a.test, "A.test:8443", {host: "b.test:80", upstream: "up.test:1"}]
    deny: [{host: c.test, port: 22}])");

  CHECK(folder.goal("egress.web") == to_json(from_json<policy::Policy>(Json::parse(R"({"name": "egress.web",
    "allow": [{"host": "a.test", "ports": [80, 443, 8443], "upstream": ""},
              {"host": "b.test", "ports": [80], "upstream": "up.test:1"}],
    "deny": [{"host": "c.test", "ports": [22], "upstream": ""}]})"))));
}

TEST_CASE("rules with different upstreams may overlap only in policies that nothing uses together") {
  const std::string policies = head() + R"(egress:
  direct: {allow: ["*.example.com"]}
  mirror: {allow: [{host: a.example.com, upstream: "up.test:80"}]}
)";
  const std::string conflict = "a.example.com of egress.mirror goes to up.test:80, but *.example.com of egress.direct";

  CHECK(Folder(policies + "sandboxes: {a: {template: tiny, egress: direct}}").report().empty());
  CHECK_THAT(Folder(policies + "pools: {a: {template: tiny, egress: [direct, mirror]}}").report(), contains(conflict));
  CHECK_THAT(Folder(policies + "  one: {allow: [b.test, {host: b.test, upstream: 'up.test:80'}]}").report(),
             contains("error: rules overlap with different upstreams"));
}

TEST_CASE("a deny rule that leaves an allowed port open gets a warning") {
  const auto report = [](const std::string& deny) {
    return Folder(head() + "egress: {web: {allow: ['*.example.com:8443'], deny: [" + deny + "]}}").report();
  };

  CHECK_THAT(report("a.example.com"), contains("warning: egress.web denies a.example.com on ports 80 and 443 only"));
  CHECK(report("a.example.com, 'a.example.com:8443'").empty());
}

}  // namespace space::test
