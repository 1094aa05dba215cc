#include "agent/access/access.hpp"

#include <fmt/core.h>

#include <atomic>

#include "support/base/files.hpp"
#include "support/base/text.hpp"
#include "support/http/server.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using Generations = std::map<std::string, int64_t>;

// The fleet "shop", whose sandbox uses the policies "one" and "two".
class Shop {
 public:
  Shop() { restart(); }

  void restart() {
    access.emplace(folder());
    access->enforce_with({.terms_changed = [this](const agent::AccessChange&) { enforce(); }});
    held_ = {};
    access->set_credential("shop", {.id = "api", .spec = to_json(credential)});
    set_policy("one", "a.test", 1);
    set_policy("two", "b.test", 1);
    set_sandbox({"one", "two"}, 1);
  }

  void set_policy(const std::string& id, std::string_view host, int64_t generation, Generations along_with = {}) {
    const policy::Policy policy{.allow = {{.host = policy::HostPattern::parse(host), .credential = "credential.api"}}};
    access->set_policy("shop", {.id = id,
                                .address = "egress." + id,
                                .generation = generation,
                                .spec = to_json(policy),
                                .along_with = std::move(along_with)});
  }

  void set_sandbox(std::vector<std::string> policies, int64_t generation) {
    access->set_user("shop", {.kind = "sandbox", .id = "box", .address = "sandbox.box", .generation = generation},
                     std::move(policies));
    enforce();
  }

  void set_value(int64_t generation, const std::string& value) {
    access->set_values(
        {generation, {{.name = "credential.api", .fleet = "shop", .value = {{Secret(value)}}}}, "store"});
  }

  // These two are as last enforced.
  std::string value() const { return held_.terms.grants.at(0).value.secret.reveal(); }
  std::string hosts() const {
    std::vector<std::string> all;
    for (const policy::Policy& policy : held_.terms.policies) {
      for (const policy::Rule& rule : policy.allow) all.push_back(rule.host.text());
    }
    return join(all, " ");
  }

  fs::path folder() const { return folder_.path() / "access"; }
  std::string stored() const {
    std::string all;
    for (const std::string& name : list_folder(folder())) all += read_file(folder() / name);
    return all;
  }

  wire::CredentialSpec credential{.use = {.name = "credential.api"}};
  std::optional<agent::Access> access;

 private:
  void enforce() { held_ = access->entitlement("shop", "box", held_); }

  TemporaryFolder folder_;
  agent::Entitlement held_;
};

TEST_CASE("values, the operator's terms and the authority outlast a restart, and are sealed") {
  Shop shop;
  shop.set_value(2, "the-fleets-value");
  shop.access->set_operator({.proxy = {{.address = "proxy.test:3128", .login = {Secret("me:the-password")}}},
                             .vault = {{.url = "https://vault.test", .token = {Secret("the-vault-token")}}}});
  const wire::Settings settings = shop.access->settings();
  CHECK(shop.value() == "the-fleets-value");

  shop.restart();
  CHECK(shop.value() == "the-fleets-value");
  CHECK(shop.access->settings() == settings);
  CHECK_THAT(shop.stored(), !contains("the-") && !contains("PRIVATE KEY"));
  CHECK_THROWS_AS(shop.set_value(1, "an-earlier-value"), Error);
  CHECK(shop.value() == "the-fleets-value");
}

TEST_CASE("a sealed file that is damaged, or is another's, stops the agent and is not taken for none") {
  Shop shop;
  shop.access->set_operator({.shared = true});
  write_file(shop.folder() / "operator.sealed",
             GENERATE(true, false) ? "" : read_file(shop.folder() / "authority.sealed"));
  CHECK(error_of([&] { shop.restart(); }).code() == "damaged_secrets");
}

TEST_CASE("a revocation holds even if it cannot be stored") {
  Shop shop;
  shop.set_value(1, "the-fleets-value");
  fs::remove_all(shop.folder());
  CHECK_THROWS_AS(shop.access->set_values({.generation = 2, .store = "store"}), Error);
  CHECK(shop.value().empty());
}

TEST_CASE("a rotation that is repeated does nothing") {
  Shop shop;
  const std::string first = shop.access->authority().fingerprint;
  shop.access->rotate_authority(first);
  const std::string second = shop.access->root();
  shop.access->rotate_authority(first);
  CHECK(shop.access->authority().fingerprint != first);
  CHECK(shop.access->root() == second);
}

TEST_CASE("a Vault that fails leaves the last value, and one that refuses takes it away") {
  std::atomic<int> status = 200;
  const auto answering = [&](const char* body) {
    return [&status, body](http::Exchange& exchange) { exchange.reply(status, "application/json", body); };
  };
  const http::Server vault({}, {{"GET", "/v1/sys/internal/ui/mounts/kv/api", answering(R"({"data": {"type": "kv"}})")},
                                {"GET", "/v1/kv/api", answering(R"({"data": {"token": "the-value-in-vault"}})")}});
  Shop shop;
  shop.credential.vault = {.path = "kv/api", .field = "token"};
  shop.restart();
  const auto read = [&] { shop.access->read_vault("shop", "api", {}); };
  CHECK(error_of(read).code() == "vault_refused");
  shop.access->set_operator({.vault = {{.url = fmt::format("http://127.0.0.1:{}", vault.port())}}});
  read();
  CHECK(shop.value() == "the-value-in-vault");

  status = 503;
  shop.restart();
  CHECK_THROWS_AS(read(), Error);
  CHECK(shop.value() == "the-value-in-vault");
  CHECK_THAT(shop.stored(), !contains("the-value"));

  shop.credential.vault->field = "another";
  shop.restart();
  CHECK(shop.value().empty());
  shop.credential.vault->field = "token";
  shop.restart();

  status = 403;
  CHECK_THROWS_AS(read(), Error);
  CHECK(shop.value().empty());
}

TEST_CASE("a machine gains nothing until its policies are all new, while a loss takes effect at once") {
  Shop shop;
  shop.set_policy("one", "c.test", 2, {{"two", 2}, {"box", 2}, {"gone", 2}});
  CHECK(shop.access->awaited_by("shop", "one") == std::vector<std::string>{"sandbox.box", "egress.two"});
  CHECK(shop.hosts() == "b.test");
  shop.set_policy("two", "d.test", 2, {{"one", 2}});
  CHECK(shop.hosts().empty());
  CHECK(shop.access->entitlement("shop", "box").terms.policies.empty());

  shop.set_sandbox({"two"}, 2);
  CHECK(shop.hosts() == "d.test");
  CHECK(shop.access->awaited_by("shop", "one").empty());
}

TEST_CASE("a machine with a policy that is missing, or is another fleet's, has no network") {
  Shop shop;
  shop.access->set_policy("other", {.id = "theirs", .spec = to_json(policy::Policy())});
  shop.set_sandbox({"one", "theirs"}, 2);
  CHECK(shop.hosts().empty());
  shop.set_sandbox({"one", "two"}, 3);
  shop.access->drop_policy("shop", "two");
  CHECK(shop.hosts().empty());
}

}  // namespace
}  // namespace space::test
