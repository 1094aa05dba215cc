#include "agent/vault/vault.hpp"

#include "tests/e2e/credentials/fixtures.hpp"

namespace space::test {
namespace {

TEST_CASE("a field is read from either version of Vault's engine, and nothing else is") {
  if (!TestVault::is_installed()) return;
  const TestVault vault(true);
  vault.run({"kv", "put", "secret/ci/api", "token=value-of-version-2", "short=abc"});
  vault.run({"kv", "put", "old/ci/api", "-"}, R"({"token": "value-of-version-1\n", "number": 12345678})");
  vault.run({"kv", "put", "secret/payroll", "token=value-of-another-team"});
  vault.run({"policy", "write", "ci", "-"}, R"(
    path "secret/data/ci/*" { capabilities = ["read"] }
    path "old/ci/*" { capabilities = ["read"] })");
  wire::VaultServer server{.url = vault.url(),
                           .token = {Secret(vault.run({"token", "create", "-policy=ci", "-field=token"}))},
                           .ca = read_file(vault.ca_file())};
  const auto read = [&](const std::string& path, const std::string& field = "token") {
    return agent::read_from_vault(server, {.path = path, .field = field}).reveal();
  };
  const auto refusal = [&](const std::string& path, const std::string& field = "token") {
    const Error error = error_of([&] { read(path, field); });
    CHECK_THAT(error.cause(), !contains("value-of") && !contains(server.token.secret.reveal()));
    return error.code() + ": " + error.cause();
  };

  CHECK(read("secret/ci/api") == "value-of-version-2");
  CHECK(read("old/ci/api") == "value-of-version-1");

  CHECK(refusal("secret/payroll") == "vault_refused: reading secret/payroll from Vault: permission denied");
  CHECK_THAT(refusal("secret/ci/../payroll"), contains("bad_vault_path"));
  CHECK_THAT(refusal("secret/ci/none"), contains("vault_refused") && contains("no such secret"));
  CHECK_THAT(refusal("secret/ci/api", "tokn"), contains("no field \"tokn\""));
  CHECK_THAT(refusal("secret/ci/api", "short"), contains("too short"));
  CHECK_THAT(refusal("old/ci/api", "number"), contains("is not text"));
  CHECK_THAT(refusal("auth/token/lookup-self", "id"), contains("not in a key-value engine"));
  vault.run({"kv", "delete", "secret/ci/api"});
  CHECK_THAT(refusal("secret/ci/api"), contains("vault_refused") && contains("no such secret"));

  // Neither of these says that the value is gone.
  vault.run({"operator", "seal"});
  CHECK_THAT(refusal("old/ci/api"), contains("vault_failed") && contains("503"));
  server.ca.clear();
  CHECK_THAT(refusal("old/ci/api"), contains("unreachable"));
}

}  // namespace
}  // namespace space::test
