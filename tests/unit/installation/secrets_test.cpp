#include "agent/wire/credentials.hpp"
#include "agent/wire/operator.hpp"
#include "support/crypto/sealing.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using crypto::SealingKey;

TEST_CASE("what is sealed opens only whole, with its key and its context") {
  const SealingKey key = SealingKey::generate();
  const Secret plain(std::string("a\0value", 7));
  const std::string sealed = key.seal(plain, "context");

  CHECK(SealingKey::parse(key.text().reveal() + "\r\n").open(sealed, "context") == plain);
  CHECK(key.open(key.seal({}, ""), "") == Secret());
  CHECK(sealed != key.seal(plain, "context"));
  CHECK_FALSE(key.open(sealed, "another"));
  CHECK_FALSE(SealingKey::generate().open(sealed, "context"));
  CHECK(key.id() != SealingKey::generate().id());
  // The last digits of base64 have bits that mean nothing.
  for (size_t index = 0; index + 3 < sealed.size(); ++index) {
    std::string altered = sealed;
    altered[index] = altered[index] == 'A' ? 'B' : 'A';
    CHECK_FALSE(key.open(altered, "context"));
    CHECK_FALSE(key.open(sealed.substr(0, index), "context"));
  }
  CHECK(error_of([&] { key.open("2" + sealed.substr(1), "context"); }).code() == "sealed_too_new");
  CHECK(error_of([] { SealingKey::parse(std::string(64, 'g')); }).code() == "bad_key");
}

// Python's cryptography package made it, with a nonce of the bytes 0 to 11.
TEST_CASE("the first format of sealed text still opens") {
  CHECK(SealingKey::parse(std::string(64, '1')).open("1:AAECAwQFBgcICQoLcsPAchfWUJylzJqRtd6ttN875CH/3TI=", "context") ==
        Secret("a value"));
}

TEST_CASE("a value loses its final line break, and is refused if no header can hold it or no mask hide it") {
  CHECK(wire::secret_from("\xEF\xBB\xBFp\xC3\xA4ss word\r\n").reveal() == "p\xC3\xA4ss word");
  const std::string bad = GENERATE(as<std::string>(), "", "\n", "1234567", "token-one\ntoken-two", "token\rtoken",
                                   "token\ttoken", std::string("token\0token", 11), "token-\xFF-token", " token-token",
                                   "token-token \n", std::string(16385, 't'));
  const Error error = error_of([&] { wire::secret_from(bad); });
  CHECK(error.code() == "bad_secret");
  CHECK_THAT(error.cause(), !contains("token"));
}

TEST_CASE("a path in Vault has one spelling, so it cannot climb out of what is permitted") {
  CHECK(wire::checked_vault_path("secret/ci/user@example.com") == "secret/ci/user@example.com");
  const std::string bad =
      GENERATE(as<std::string>(), "secret", "/secret/a", "secret/a/", "secret//a", "secret/ci/../a", "secret/./a",
               "secret/%2e%2e/a", "secret/a?version=1", "secret/a#b", "secret\\a/b", "secret/a b", "secret/a\n");
  CHECK(error_of([&] { wire::checked_vault_path(bad); }).code() == "bad_vault_path");
}

TEST_CASE("a node takes only values that succeed its own") {
  const auto values = [](const std::string& store, int64_t generation, const std::string& value) {
    wire::CredentialValues all{.generation = generation, .store = store};
    if (!value.empty()) all.values.push_back({.name = "credential.api", .value = SecretField{Secret(value)}});
    return all;
  };
  const auto refusal = [&](const wire::CredentialValues& offered) {
    return error_of([&] { wire::check_succession(values("ours", 5, "held"), offered); }).code();
  };
  CHECK_NOTHROW(wire::check_succession({}, values("ours", 5, "held")));
  CHECK_NOTHROW(wire::check_succession(values("ours", 5, "held"), values("ours", 6, "")));
  CHECK_NOTHROW(wire::check_succession(values("ours", 5, "held"), values("other", 1, "held")));
  CHECK(refusal(values("ours", 4, "older")) == "later_values");
  CHECK(refusal(values("ours", 5, "forked")) == "later_values");
  CHECK(refusal(values("other", 0, "")) == "other_values");
  CHECK(refusal(values("other", 9, "new")) == "other_values");
}

TEST_CASE("a fleet has the permits and the shared credentials that name it, and no sibling's") {
  const wire::Operator terms{.credentials = {{"api", {.fleets = {"team-*"}}}},
                             .shared = true,
                             .fleets = {{"team-a",
                                         {.upstreams = {"mirror.test:*"},
                                          .ranges = {policy::AddressRange::parse("192.0.2.0/25")},
                                          .vault_paths = {"secret/a/*", "secret/one"}}}}};
  const auto range = [](std::string_view text) { return policy::Rule{.range = policy::AddressRange::parse(text)}; };

  CHECK_FALSE(why_forbidden(terms, "team-a", {.upstream = "mirror.test:80"}));
  CHECK(why_forbidden(terms, "team-a", {.upstream = "mirror.test.other.test:80"}));
  CHECK(why_forbidden(terms, "team-ab", {.upstream = "mirror.test:80"}));
  CHECK_FALSE(why_forbidden(terms, "team-a", range("192.0.2.64/26")));
  CHECK(why_forbidden(terms, "team-a", range("192.0.2.0/24")));
  CHECK_FALSE(why_vault_forbidden(terms, "team-a", "secret/a/b/c"));
  CHECK(why_vault_forbidden(terms, "team-a", "secret/ab"));
  CHECK(why_vault_forbidden(terms, "team-a", "secret/one/more"));
  CHECK_FALSE(wire::why_vault_forbidden({}, "any", "secret/any"));

  CHECK(shared_name_of(terms, "team-b", "module.ci.credential.api[\"x.y\"]") == "api");
  CHECK_FALSE(shared_name_of(terms, "team-b", "credential.other[\"x.api\"]"));
  CHECK_FALSE(shared_name_of(terms, "other", "credential.api"));
}

}  // namespace
}  // namespace space::test
