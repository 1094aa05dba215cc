#include <fmt/core.h>

#include "agent/vault/vault.hpp"
#include "support/crypto/certificates.hpp"
#include "support/keys/aws_kms.hpp"
#include "support/keys/vault_transit.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/store/mock_server.hpp"

// What KMS and Vault document, and a real server cannot be made to do on demand.
namespace space::test {
namespace {

using Lines = std::vector<std::string>;
using Reply = MockServer::Reply;

Reply vault_error(int status) { return {status, R"({"errors": ["so it is"]})"}; }
Reply engine() { return {.body = R"({"data": {"type": "kv", "path": "old/"}})"}; }
Reply fields() { return {.body = R"({"data": {"token": "the-stored-value"}})"}; }
Reply plaintext() { return {.body = R"({"data": {"plaintext": "a2V5"}})"}; }
Reply redirect(const std::string& origin) { return {307, "", {{"Location", origin + "$target"}}}; }

http::Tls vouched_for_by(const crypto::Certified& authority) {
  const crypto::Certified leaf = crypto::issue_certificate(authority, {.name = "vault", .hosts = {"127.0.0.1"}});
  return {.certificate = leaf.certificate, .key = leaf.key};
}

struct MockedVault : MockServer {
  std::string read() const {
    return agent::read_from_vault({.url = url(), .token = {Secret("the-token")}}, {.path = "old/a", .field = "token"})
        .reveal();
  }
  std::string unwrap() const {
    const auto login = [this] { return keys::VaultLogin{url(), Secret("the-token")}; };
    return keys::vault_transit(login, "transit", "k")->unwrap("vault:v1:x", {}, {}).reveal();
  }
};

TEST_CASE("a KMS that is busy or failing has not revoked the key") {
  MockServer kms;
  const auto key =
      keys::aws_kms({.key = "k", .region = "r", .endpoint = kms.url(), .patience = {.tries = 2, .first_pause = 1ms}});
  const auto outcome = [&](std::string_view type) {
    kms.will_reply({{400, fmt::format(R"({{"__type": "{}", "message": "so it is"}})", type)}});
    const Error error = error_of([&] { key->unwrap("x", {}, {}); });
    return fmt::format("{} after {}", error.code(), kms.lines().size());
  };
  for (const char* type : {"ThrottlingException", "LimitExceededException", "KMSInternalException",
                           "KeyUnavailableException", "DependencyTimeoutException"}) {
    CAPTURE(type);
    CHECK(outcome(type) == "key_unreachable after 2");
  }
  CHECK(outcome("DisabledException") == "key_refused after 1");
}

TEST_CASE("a read from Vault outlasts a replica that lags and a rate limit") {
  MockedVault vault;
  vault.will_reply({vault_error(412), engine(), vault_error(429), fields()});
  CHECK(vault.read() == "the-stored-value");
}

TEST_CASE("only Vault's own word makes a secret gone") {
  MockedVault vault;
  for (const int status : {403, 404}) {
    vault.will_reply({{status, "<html>no backend</html>"}});
    CHECK(error_of([&] { vault.read(); }).code() == "vault_failed");
    vault.will_reply({vault_error(status)});
    CHECK(error_of([&] { vault.read(); }).code() == "vault_refused");
  }
}

TEST_CASE("a standby's redirect is followed once, with the headers that Vault and its proxy want") {
  MockedVault standby;
  MockServer active;
  standby.will_reply({redirect(active.url())});

  active.will_reply({engine(), fields()});
  CHECK(standby.read() == "the-stored-value");
  active.will_reply({plaintext()});
  CHECK(standby.unwrap() == "key");
  REQUIRE(active.lines() == Lines{"POST /v1/transit/decrypt/k"});
  const MockServer::Request request = active.requests().front();
  CHECK_THAT(request.body, contains("vault:v1:x"));
  CHECK(request.headers.at("x-vault-token") == "the-token");
  CHECK(request.headers.at("x-vault-request") == "true");

  active.will_reply({redirect(standby.url())});
  CHECK(error_of([&] { standby.unwrap(); }).code() == "key_unreachable");
  CHECK(active.lines().size() == 1);
}

TEST_CASE("over HTTPS a standby's redirect is followed, but only to a server that the operator's authority signed") {
  const crypto::Certified authority = crypto::make_authority("the operator's", 24h);
  MockServer standby(vouched_for_by(authority));
  const auto unwrap_at = [&](MockServer& active) {
    standby.will_reply({redirect(active.url())});
    active.will_reply({plaintext()});
    const auto login = [&] { return keys::VaultLogin{standby.url(), Secret("the-token"), authority.certificate}; };
    return std::string(keys::vault_transit(login, "transit", "k")->unwrap("vault:v1:x", {}, {}).reveal());
  };

  MockServer trusted(vouched_for_by(authority));
  CHECK(unwrap_at(trusted) == "key");
  REQUIRE(trusted.lines() == Lines{"POST /v1/transit/decrypt/k"});
  CHECK(trusted.requests().front().headers.at("x-vault-token") == "the-token");

  MockServer stranger(vouched_for_by(crypto::make_authority("another", 24h)));
  CHECK(error_of([&] { unwrap_at(stranger); }).code() == "key_unreachable");
  CHECK(stranger.lines().empty());

  MockServer plain;
  CHECK_THAT(error_of([&] { unwrap_at(plain); }).cause(), contains("without HTTPS"));
  CHECK(plain.lines().empty());
}

TEST_CASE("Vault's token follows no redirect to another path, as to a proxy's login page") {
  MockedVault proxy;
  MockServer login;
  proxy.will_reply({{307, "", {{"Location", login.url() + "/authorize"}}}});
  CHECK(error_of([&] { proxy.unwrap(); }).code() == "key_unreachable");
  CHECK(login.lines().empty());
}

TEST_CASE("Vault's token follows no redirect to plain HTTP, but on loopback itself") {
  MockedVault standby;
  MockServer other;
  // The same server, by a spelling that does not count as loopback.
  standby.will_reply({redirect("http://127.1" + other.url().substr(other.url().rfind(':')))});
  CHECK_THAT(error_of([&] { standby.unwrap(); }).cause(), contains("without HTTPS"));
  CHECK(other.lines().empty());
}

}  // namespace
}  // namespace space::test
