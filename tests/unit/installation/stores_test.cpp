#include <fmt/core.h>

#include "agent/wire/operator.hpp"
#include "planner/manifest/load.hpp"
#include "providers/key/key.hpp"
#include "providers/registry.hpp"
#include "providers/store/store.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

Json attributes_of(std::string_view section, std::string_view body) {
  const TemporaryFolder folder;
  write_file(folder.path() / "fleet.yaml", fmt::format("version: 1\nfleet: test\n{}:\n  main: {}\n", section, body));
  return planner::load_manifest(folder.path(), providers::builtin_kinds()).resources.at(0).attributes;
}

wire::StoreSpec store(std::string_view body) { return providers::store_of(attributes_of("stores", body)); }
wire::KeySpec key(std::string_view body) { return providers::key_of(attributes_of("keys", body)); }

TEST_CASE("a store or a key means the same however it is spelt") {
  CHECK(attributes_of("stores", "{s3: {bucket: b-1, prefix: /a/b, endpoint: 'HTTPS://S3.example.com:443/'}}") ==
        attributes_of("stores",
                      "{s3: {bucket: b-1, prefix: a/b/, endpoint: 'https://s3.example.com', addressing: path, "
                      "region: us-east-1}}"));
  CHECK(store("{folder: /srv//space/./}") == store("{folder: /srv/space}"));
  CHECK_FALSE(store("{s3: {bucket: b-1}}").s3->path_style);
  CHECK(store("{s3: {bucket: b.1}}").s3->path_style);
  CHECK(key("{vault_transit: {name: k, mount: transit/}, cache: 300s}") == key("{vault_transit: {name: k}}"));
  CHECK(key("{aws_kms: {key: 'arn:aws:kms:eu-west-1:1:key/k'}}").aws_kms->region == "eu-west-1");
}

TEST_CASE("a permit names all that decides where the agent goes, and with whose credentials") {
  CHECK(store("{s3: {bucket: b-1, prefix: ci}}").permit() == "s3://b-1/ci/");
  CHECK(store("{s3: {bucket: b-1, endpoint: 'http://s3.test:9000', profile: ci}}").permit() ==
        "ci@http://s3.test:9000/b-1/");
  CHECK(key("{vault_transit: {name: k}}").permit() == "vault_transit:transit/k");
  CHECK(key("{aws_kms: {key: alias/k, region: r}}").permit() == "aws_kms:r/alias/k");
  CHECK(key("{aws_kms: {key: k, region: r, endpoint: 'https://kms.test', profile: ci}}").permit() ==
        "ci@aws_kms:https://kms.test/r/k");

  const wire::Operator terms{.shared = true, .fleets = {{"ci", {.stores = {"s3://b-1/ci/*"}}}}};
  CHECK_FALSE(why_store_forbidden(terms, "ci", store("{s3: {bucket: b-1, prefix: ci}}")));
  CHECK(why_store_forbidden(terms, "cd", store("{s3: {bucket: b-1, prefix: ci}}")));
  CHECK(why_store_forbidden(terms, "ci", store("{s3: {bucket: b-1, prefix: city}}")));
  CHECK(why_store_forbidden(terms, "ci", store("{s3: {bucket: b-1, prefix: ci, profile: admin}}")));
}

TEST_CASE("a node refuses a spec that could lead out of its permit") {
  CHECK_THROWS(wire::check_spec(wire::StoreSpec{.folder = "/srv/ours/../theirs", .installation = "i"}));
  CHECK_THROWS(wire::check_spec(wire::StoreSpec{.folder = "/srv/ours", .installation = "../theirs"}));
  CHECK_THROWS(
      wire::check_spec(wire::StoreSpec{.s3 = {{.bucket = "b-1", .region = "example.com/"}}, .installation = "i"}));
  CHECK_THROWS(wire::check_spec(wire::KeySpec{.vault_transit = {{.mount = "transit/../sys", .name = "k"}}}));
  CHECK_NOTHROW(wire::check_spec(wire::StoreSpec{.folder = "/srv/ours", .installation = "i"}));
}

TEST_CASE("a mistake in a store or a key is named with its line") {
  const auto [section, body, message] = GENERATE(table<std::string, std::string, std::string>({
      {"stores", "{}", "exactly one of s3 and folder"},
      {"stores", "{folder: /a, s3: {bucket: b-1}}", "exactly one of"},
      {"stores", "{s3: {}}", "needs the key \"bucket\""},
      {"stores", "{s3: {bucket: 's3://b-1/a'}}", "not the name of a bucket"},
      {"stores", "{s3: {bucket: b-1, prefix: a/../b}}", "cannot be a prefix"},
      {"stores", "{s3: {bucket: b-1, prefix: space-01234567-0123-0123-0123-0123456789ab/ci}}",
       "an installation's objects"},
      {"stores", "{s3: {bucket: b-1, endpoint: 's3.example.com'}}", "not the URL of a server"},
      {"stores", "{s3: {bucket: b-1, endpoint: 'https://s3.example.com/b-1'}}", "no path"},
      {"stores", "{s3: {bucket: b-1, secret_key: x}}", "secret_key"},
      {"stores", "{s3: {bucket: b-1, endpoint: 'http://192.0.2.1', addressing: virtual_host}}", "this is an address"},
      {"stores", "{folder: ./objects}", "whole path on the node"},
      {"keys", "{cache: 1m}", "exactly one of vault_transit, aws_kms and file"},
      {"keys", "{file: /k, cache: 0s}", "from 1s to 24h"},
      {"keys", "{file: " + std::string(64, 'a') + "}", "never belongs in a manifest"},
      {"keys", "{vault_transit: {name: transit/k}}", "goes in mount"},
      {"keys", "{aws_kms: {key: alias/k}}", "needs a region"},
      {"keys", "{aws_kms: {key: 'arn:aws:kms:a:1:key/k', region: b}}", "is in the region a"},
      {"keys", "{aws_kms: {key: k, region: r, endpoint: 'http://kms.test'}}", "plain HTTP"},
      {"credentials", "{key: k, from: {vault: a/b, field: f}}\nkeys: {k: {file: /k}}", "Vault holds this one"},
  }));
  const auto read = std::bind_front(attributes_of, section, body);
  CHECK_THAT(error_of(read).cause(), contains("fleet.yaml:4:") && contains(message));
}

}  // namespace
}  // namespace space::test
