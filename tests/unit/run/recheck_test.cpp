#include "planner/run/recheck.hpp"

#include <algorithm>
#include <functional>

#include "planner/history/saved_plan.hpp"
#include "providers/registry.hpp"
#include "support/crypto/certificates.hpp"
#include "support/crypto/hash.hpp"
#include "tests/kit/images.hpp"
#include "tests/kit/paths.hpp"
#include "tests/unit/manifest/folder.hpp"

namespace space::test {
namespace {

using planner::Manifest;
using providers::Address;
using providers::Resource;

constexpr std::string_view kEveryKey = R"(
version: 1
fleet: test
variables: {token: {type: string, sensitive: true, default: a-sensitive-value}}
credentials:
  by-hand: {header: x-api-key, rate_limit: 60/min, placeholder_env: KEY, user: ann}
  variable: {from: {env: API_TOKEN}}
  file: {from: {file: ../secrets/token}}
  tilde: {from: {file: ./~token}}
  home: {from: {file: ~/token}}
  vault: {from: {vault: secret/ci, field: token}}
egress:
  rich:
    allow:
      - "*.example.com"
      - other.example.org:8443
      - {host: api.example.org, methods: [get, HEAD, POST], paths: [/v1/**], credential: variable, as: basic}
      - {host: mirror.example.org, upstream: "127.0.0.1:8443", ca: ./ca.pem}
      - {host: ssh.example.org, protocol: tcp, port: 22}
      - {host: sealed.example.org, protocol: passthrough}
      - {host: inner.example.org, range: 10.1.0.0/16}
      - {range: 192.0.2.0/24, port: [5432, 5433]}
    deny: [bad.example.com, {range: 198.51.100.0/24}, {host: api.example.org, paths: [/v1/admin]}]
    limits: {connections: 10, rate: 600/min, bandwidth: 10MiB/s}
  plain: {allow: [plain.example.net]}
  empty: {}
templates:
  base:
    from: {builtin: busybox}
    user: root
    revision: ""
    env: {EMPTY: "", ca: "-----BEGIN something", TOKEN: "${{ var.token }}"}
    run: ["echo $${{ x }}", ""]
    files: {/etc/empty: {content: ""}, /etc/motd: {source: ./motd, mode: 600}, /etc/t: {content: "${{ var.token }}"}}
    services: {web: {command: httpd -f, ready: {port: 80}}}
  child: {from: {template: base}, disk: 8GiB, egress: [rich, plain]}
  archive: {from: {archive: ./motd}}
  debian: {from: {debian: bookworm, packages: [git, curl], mirror: "https://mirror.example.com/debian/"}}
  image: {from: {image: "registry.example.com/python:3"}, user: root}
  pinned: {from: {image: "python:3@sha256:0123456789012345678901234567890123456789012345678901234567890123"}}
  layout: {from: {image: "./layout:v1"}}
sandboxes:
  dev:
    for_each: [ann, "b c"]
    template: child
    egress: rich
    state: paused
    snapshots: {disk_every: 90m, keep: 3}
    restart: on_failure
    idle_suspend: never
    store: bucket
    key: kms
    lifecycle: {prevent_destroy: true, ignore_changes: [env.TAG, cpus]}
    depends_on: [pool.agents]
pools:
  agents: {template: base, warm: 2, cpus: 2}
  elastic: {template: base, warm: {min: 1, max: 4}}
stores:
  bucket: {s3: {bucket: my-bucket, prefix: /a/b/, endpoint: "https://s3.example.com", ca: ./ca.pem}}
  folder: {folder: /srv/space/}
keys:
  transit: {vault_transit: {name: sandboxes}, cache: 90s}
  kms: {aws_kms: {key: "arn:aws:kms:eu-west-1:111122223333:alias/sandboxes", ca: ./ca.pem}}
  file: {file: /etc/space/key}
moved: {sandbox.old: sandbox.dev}
checks:
  offline: {from: pool.*, cannot_reach: "https://example.com/a", method: post}
  few: {max_count: 1000}
outputs: {pool: "${{ pool.agents.name }}"}
)";

struct Fleet {
  Fleet() {
    folder.write("ca.pem", crypto::make_authority("test", 24h).certificate);
    folder.write("motd", "hello\n");
    OciLayout layout(folder.path() / "layout");
    layout.tag("v1", layout.add_image({{tar::file("a")}, {tar::file("b")}}));
    loaded = folder.load();
  }

  Folder folder{kEveryKey};
  Manifest loaded;
};

// As a server gets it.
Manifest sent(const Manifest& loaded) {
  return planner::manifest_of(Json::parse(planner::manifest_json(loaded).dump()));
}

Resource& resource_at(Manifest& manifest, std::string_view address) {
  const auto found = std::ranges::find(manifest.resources, Address::parse(address), &Resource::address);
  REQUIRE(found != manifest.resources.end());
  return *found;
}

Lines digests_of(const Resource& resource) {
  Lines digests;
  for (const providers::Upload& upload : resource.uploads) digests.push_back(upload.digest);
  std::ranges::sort(digests);
  return digests;
}

std::string refusal_after(const Fleet& fleet, const std::function<void(Manifest&)>& edit) {
  Manifest manifest = sent(fleet.loaded);
  edit(manifest);
  const Error error =
      error_of([&] { planner::recheck(manifest, planner::image_documents(fleet.loaded), providers::builtin_kinds()); });
  CHECK(error.code() == "bad_manifest");
  return error.cause();
}

std::string refusal_with(const Fleet& fleet, std::string_view address, std::string_view key, std::string_view json) {
  return refusal_after(
      fleet, [&](Manifest& manifest) { resource_at(manifest, address).attributes.set(key, Json::parse(json)); });
}

TEST_CASE("whatever the loader gives passes, with the uploads that its attributes need and no path") {
  Fleet fleet;
  Manifest manifest = sent(fleet.loaded);
  for (Resource& resource : manifest.resources) resource.uploads = {{crypto::digest_of("other"), "/etc/passwd"}};

  planner::recheck(manifest, planner::image_documents(fleet.loaded), providers::builtin_kinds());

  CHECK(digests_of(resource_at(manifest, "template.layout")).size() == 4);
  for (const Resource& resource : manifest.resources) {
    const Resource& loaded = resource_at(fleet.loaded, resource.address.text());
    CHECK(digests_of(resource) == (resource.address.kind == "template" ? digests_of(loaded) : Lines()));
    for (const providers::Upload& upload : resource.uploads) CHECK(upload.file.empty());
  }
}

TEST_CASE("the examples pass") {
  for (const char* folder : {"quickstart", "gitops/fleets/production"}) {
    Manifest manifest = sent(planner::load_manifest(source_folder() / "examples" / folder, providers::builtin_kinds()));
    CHECK_NOTHROW(planner::recheck(manifest, {}, providers::builtin_kinds()));
  }
}

TEST_CASE("a rule that the loader would refuse is refused") {
  const Fleet fleet;
  const auto with_rule = [&](const std::string& rule) {
    return refusal_with(fleet, "egress.rich", "allow", "[" + rule + "]");
  };

  CHECK_THAT(with_rule(R"({"host": "*", "ports": [443], "credential": "credential.variable"})"),
             contains("cannot go with"));
  CHECK_THAT(with_rule(R"({"host": "a.example.com", "ports": [53], "protocol": "tcp"})"), contains("port 53"));
  CHECK_THAT(with_rule(R"({"host": "a.example.com", "ports": [443], "credential": "credential.file"})"),
             contains("lacks its edge"));
  CHECK_THAT(with_rule(R"({"host": "a.example.com", "ports": [443], "credential": "pool.agents"})"),
             contains("has no credential"));
  CHECK_THAT(with_rule(R"({"host": "a.example.com", "ports": [443], "upstream": "\ufdd0token:00\ufdd0"})"),
             contains("cannot hold a sensitive value"));
  CHECK_THAT(with_rule(R"({"host": "a.example.com", "ports": [], "upstream": "127.0.0.1:1"})"), contains("canonical"));
  CHECK_THAT(refusal_with(fleet, "credential.by-hand", "header", R"("Host")"), contains("frames or routes"));
  CHECK_THAT(refusal_with(fleet, "credential.variable", "from", R"({"env": "SPACE_CREDENTIAL_KEY"})"),
             contains("secret of the installation"));
}

TEST_CASE("no path in a manifest is read") {
  const Fleet fleet;
  const std::string there = Json((fleet.folder.path() / "ca.pem").string()).dump();

  CHECK_THAT(refusal_with(fleet, "egress.plain", "allow",
                          R"([{"host": "a.example.com", "ports": [443], "ca": )" + there + "}]"),
             contains("reads none of its own"));
  CHECK_THAT(refusal_with(fleet, "template.archive", "from", R"({"archive": )" + there + "}"),
             contains("reads none of its own"));
  CHECK_THAT(refusal_with(fleet, "template.layout", "from", R"({"image": "./layout"})"),
             contains("reads none of its own"));
  CHECK_THAT(refusal_with(fleet, "template.layout", "from", R"({"image_layout": "../../etc"})"),
             contains("is missing"));
}

TEST_CASE("attributes, edges, moves and checks that no manifest gives are refused") {
  const Fleet fleet;

  CHECK_THAT(refusal_with(fleet, "pool.agents", "cpus", "9000"), contains("pool.agents") && contains("from 1 to 255"));
  CHECK_THAT(refusal_with(fleet, "pool.agents", "from_the_future", "1"), contains("unknown key"));
  CHECK_THAT(refusal_with(fleet, "template.base", "hash", R"("0123456789abcdef")"), contains("canonical"));
  CHECK_THAT(refusal_after(fleet,
                           [](Manifest& manifest) {
                             resource_at(manifest, "template.base").depends_on = {Address::parse("pool.agents")};
                           }),
             contains("cycle"));
  CHECK_THAT(refusal_after(fleet,
                           [](Manifest& manifest) {
                             resource_at(manifest, "egress.empty").uses = {Address::parse("pool.absent")};
                           }),
             contains("has no pool.absent"));
  CHECK_THAT(
      refusal_after(
          fleet, [](Manifest& manifest) { manifest.resources.push_back({Address::parse("zebra.z"), Json::object()}); }),
      contains("zebra"));
  CHECK_THAT(refusal_after(fleet, [](Manifest& manifest) { manifest.moves.at(0).to = Address::parse("egress.rich"); }),
             contains("cannot become"));
  CHECK_THAT(refusal_after(fleet, [](Manifest& manifest) { manifest.checks.at(1).url = "nowhere"; }),
             contains("check.offline"));
}

}  // namespace
}  // namespace space::test
