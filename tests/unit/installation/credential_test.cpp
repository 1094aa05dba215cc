#include "providers/credential/credential.hpp"

#include <fmt/core.h>

#include "planner/manifest/load.hpp"
#include "providers/registry.hpp"
#include "support/base/files.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

providers::Resource credential(std::string_view keys, std::string_view name = "api") {
  const TemporaryFolder folder;
  write_file(folder.path() / "fleet.yaml",
             fmt::format("version: 1\nfleet: test\ncredentials:\n  {}: {{{}}}\n", name, keys));
  return planner::load_manifest(folder.path(), providers::builtin_kinds()).resources.at(0);
}

wire::CredentialSpec spec_of(std::string_view keys, std::string_view name = "api") {
  const providers::Resource resource = credential(keys, name);
  return providers::credential_of(resource.address, resource.attributes);
}

TEST_CASE("a credential means the same however it is spelt") {
  CHECK(credential("").attributes == credential("header: AUTHORIZATION, format: ' Bearer {secret}'").attributes);
  CHECK(credential("header: x-api-key").attributes == Json::parse(R"({"header": "X-Api-Key", "format": "{secret}"})"));
  CHECK(credential("from: {vault: secret/a, field: f}").attributes ==
        credential("from: {vault: secret/a, field: f, refresh: 300s}").attributes);
  CHECK(credential("from: {file: ./a/../token}").attributes["from"]["file"] == "token");
  CHECK(credential("from: {file: /run/secrets/token}").attributes["from"]["file"] == "/run/secrets/token");
  CHECK(credential("from: {file: ~/.token}").attributes["from"]["file"] == "~/.token");
}

TEST_CASE("a credential's goal has its form, its rate and its source in Vault") {
  const wire::CredentialSpec spec = spec_of("user: git, rate_limit: 60/min, from: {vault: a/b, field: f, refresh: 1h}");
  CHECK(spec.use.name == "credential.api");
  CHECK(spec.use.user == "git");
  CHECK(spec.use.rate_limit == policy::Rate{60, 60});
  CHECK(spec.vault == wire::VaultSource{"a/b", "f", 3600});
}

TEST_CASE("a placeholder depends on its variable, or else on the address, and on nothing more") {
  const std::string placeholder = spec_of("placeholder_env: TOKEN").use.placeholder;
  CHECK(placeholder == "space-placeholder-36c268c854bb2a086e0037cd");
  CHECK(spec_of("placeholder_env: TOKEN, user: git, from: {env: X}", "renamed").use.placeholder == placeholder);
  CHECK(spec_of("", "one").use.placeholder != spec_of("", "two").use.placeholder);
  CHECK(spec_of("placeholder: sk-0000000000000000").use.placeholder == "sk-0000000000000000");
}

TEST_CASE("a mistake in a credential is named with its line") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"header: Host", "frames or routes"},
      {"header: content-length", "frames or routes"},
      {"header: Transfer_Encoding", "frames or routes"},
      {"header: X-Forwarded-Host", "frames or routes"},
      {"header: Accept-Encoding", "frames or routes"},
      {"header: ':authority'", "not the name of a header"},
      {"header: 'X-Key: value'", "not the name of a header"},
      {"format: Bearer", "{secret} in it once"},
      {"format: {secret}", "in quotes"},
      {R"(format: "{secret}\r\nHost: other.test")", "line break"},
      {"user: 'git:password'", "colon"},
      {"rate_limit: 60", "60/min"},
      {"placeholder_env: 1A", "environment variable"},
      {"placeholder: short", "16 to 256"},
      {"from: {}", "exactly one of"},
      {"from: {env: A, file: b}", "exactly one of"},
      {"from: {env: SPACE_DATABASE_URL}", "secret of the installation"},
      {"from: {env: A, refresh: 1m}", "with vault only"},
      {"from: {vault: secret/a}", "needs the key \"field\""},
      {"from: {vault: secret/a/../b, field: f}", "not the path of a secret"},
      {"from: {vault: secret/a, field: f, refresh: 10ms}", "from 1s to 24h"},
  }));
  const std::string written = keys;
  CHECK_THAT(error_of([&] { credential(written); }).cause(), contains("fleet.yaml:4:") && contains(message));
}

}  // namespace
}  // namespace space::test
