#include "agent/access/entitlement.hpp"

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using policy::HostPattern;
using wire::Scope;

constexpr const char* kName = "credential.api";

policy::Rule to(std::string_view host, std::string credential = kName) {
  return {.host = HostPattern::parse(host), .credential = std::move(credential)};
}

// One fleet with one credential, and a policy that names it.
struct Scene {
  void set(Scope scope, const std::string& holder, const char* value, const std::string& fleet = "shop") {
    const bool is_shared = scope == Scope::kInstallation;
    values.push_back({.name = is_shared ? "api" : kName,
                      .scope = scope,
                      .fleet = is_shared ? "" : fleet,
                      .holder = holder,
                      .value = value == nullptr ? std::nullopt : std::optional(SecretField{Secret(value)})});
  }

  agent::Entitlement of(const agent::Holder& holder = {.fleet = "shop"}) const {
    return agent::entitle(holder, {{.name = "egress.web", .allow = allow}}, {{kName, credential}},
                          agent::ValueIndex(values), terms);
  }

  // The value that a request under that rule would carry.
  std::string value_for(const agent::Holder& holder = {.fleet = "shop"}, size_t rule = 0) const {
    const wire::Terms made = of(holder).terms;
    for (const wire::Grant& grant : made.grants) {
      if (grant.use.name == made.policies.at(0).allow.at(rule).credential) return grant.value.secret.reveal();
    }
    return "no grant";
  }

  std::vector<policy::Rule> allow{to("api.test")};
  agent::KnownCredential credential{
      .spec = {.use = {.name = kName, .placeholder = "stand-in"}, .placeholder_env = "API_TOKEN"}};
  std::vector<wire::CredentialValue> values;
  wire::Operator terms{.credentials = {{"api", {.fleets = {"shop"}, .hosts = {HostPattern::parse("api.test")}}}}};
};

TEST_CASE("the nearest scope gives a credential its value, and none reaches a sibling") {
  Scene scene;
  const agent::Holder claimed{.fleet = "shop", .pool = "pool-1", .sandbox = "box-1"};
  CHECK(scene.value_for(claimed).empty());
  scene.set(Scope::kInstallation, "", "installation's");
  CHECK(scene.value_for(claimed) == "installation's");
  scene.set(Scope::kFleet, "", "fleet's");
  CHECK(scene.value_for(claimed) == "fleet's");
  scene.set(Scope::kPool, "pool-1", "pool's");
  CHECK(scene.value_for(claimed) == "pool's");
  scene.set(Scope::kSandbox, "box-1", "sandbox's");
  CHECK(scene.value_for(claimed) == "sandbox's");

  CHECK(scene.value_for({.fleet = "shop", .pool = "pool-1", .sandbox = "box-2"}) == "pool's");
  CHECK(scene.value_for({.fleet = "shop", .pool = "pool-2"}) == "fleet's");
  CHECK(scene.value_for({.fleet = "shop", .address = "template.base"}) == "fleet's");
  CHECK(scene.value_for({.fleet = "other", .pool = "pool-1", .sandbox = "box-1"}).empty());
}

TEST_CASE("a revoked value hides the wider ones") {
  Scene scene;
  scene.set(Scope::kFleet, "", "fleet's");
  scene.set(Scope::kSandbox, "box-1", nullptr);
  CHECK(scene.value_for({.fleet = "shop", .sandbox = "box-1"}).empty());
  CHECK(scene.value_for({.fleet = "shop", .sandbox = "box-2"}) == "fleet's");
}

TEST_CASE("Vault's value is the fleet's, as long as the operator permits its path") {
  Scene scene;
  scene.credential.spec.vault = {.path = "secret/shop/api", .field = "token"};
  scene.set(Scope::kInstallation, "", "installation's");
  CHECK(scene.value_for().empty());
  scene.credential.from_vault = Secret("Vault's");
  CHECK(scene.value_for() == "Vault's");

  scene.terms.shared = true;
  CHECK(scene.value_for().empty());
  scene.terms.fleets["shop"].vault_paths = {"secret/shop/*"};
  CHECK(scene.value_for() == "Vault's");
  scene.set(Scope::kFleet, "", nullptr);
  CHECK(scene.value_for().empty());
}

TEST_CASE("the installation's value goes only to the hosts that the operator names") {
  Scene scene;
  scene.set(Scope::kInstallation, "", "installation's");
  scene.terms.credentials["api"].hosts.push_back(HostPattern::parse("*.cdn.test"));
  const auto [host, is_given] = GENERATE(table<std::string, bool>({{"api.test", true},
                                                                   {"a.b.cdn.test", true},
                                                                   {"*.cdn.test", true},
                                                                   {"*.a.cdn.test", true},
                                                                   {"cdn.test", false},
                                                                   {"x.api.test", false},
                                                                   {"*.test", false},
                                                                   {"*", false}}));
  INFO(host);
  scene.allow = {to(host), to("api.test")};
  CHECK(scene.value_for({.fleet = "shop"}, 0) == (is_given ? "installation's" : ""));
  CHECK(scene.value_for({.fleet = "shop"}, 1) == "installation's");
}

TEST_CASE("the installation's value is sent only in the ways that the operator names") {
  using policy::CredentialForm;
  Scene scene;
  scene.set(Scope::kInstallation, "", "installation's");
  wire::SharedCredential& shared = scene.terms.credentials["api"];
  const auto is_given = [&](CredentialForm form) {
    scene.allow[0].as = form;
    return !scene.value_for().empty();
  };
  CHECK(is_given(CredentialForm::kHeader));
  CHECK(is_given(CredentialForm::kBasic));
  CHECK_FALSE(is_given(CredentialForm::kForm));
  scene.credential.spec.use.format = "token {secret}";
  CHECK_FALSE(is_given(CredentialForm::kHeader));
  shared.format = "token {secret}";
  CHECK(is_given(CredentialForm::kHeader));
  scene.credential.spec.use.header = "User-Agent";
  CHECK_FALSE(is_given(CredentialForm::kHeader));
  shared.as = {CredentialForm::kForm};
  CHECK(is_given(CredentialForm::kForm));
  CHECK_FALSE(is_given(CredentialForm::kBasic));
  scene.set(Scope::kFleet, "", "fleet's");
  CHECK(is_given(CredentialForm::kHeader));
}

TEST_CASE("a rule whose upstream the operator denies is left out, shared or not") {
  Scene scene;
  scene.terms.shared = GENERATE(false, true);
  scene.terms.fleets["shop"].upstreams = {"*"};
  scene.terms.policy.deny = {{.host = HostPattern::parse("*.paste.test"), .ports = {}},
                             {.host = HostPattern::parse("git.test"), .ports = {22}},
                             {.ports = {}, .range = policy::AddressRange::parse("192.0.2.0/24")}};
  const auto is_kept = [&](const char* upstream) {
    scene.allow[0].upstream = upstream;
    return !scene.of().terms.policies[0].allow.empty();
  };
  for (const char* denied :
       {"a.paste.test:81", "git.test:22", "192.0.2.7:80", "[::ffff:192.0.2.7]:80", "[64:ff9b::c000:207]:80"}) {
    INFO(denied);
    CHECK_FALSE(is_kept(denied));
  }
  CHECK(is_kept("git.test:443"));
  CHECK(is_kept("198.51.100.7:80"));
}

TEST_CASE("on a shared installation a fleet cannot send the installation's value to a server of its own") {
  Scene scene;
  scene.set(Scope::kInstallation, "", "installation's");
  scene.terms.fleets["shop"].upstreams = {"*"};
  scene.allow.push_back(to("*.test", ""));
  (GENERATE(true, false) ? scene.allow.back().upstream : scene.allow.back().ca) = "mirror.test:443";
  CHECK(scene.value_for() == "installation's");
  scene.terms.shared = true;
  CHECK(scene.value_for().empty());
  scene.set(Scope::kFleet, "", "fleet's");
  CHECK(scene.value_for() == "fleet's");
}

TEST_CASE("rules that the operator does not permit are left out, with their credentials") {
  Scene scene;
  scene.set(Scope::kFleet, "", "fleet's");
  scene.allow = {to("plain.test", ""), to("api.test"), to("inner.test", "")};
  scene.allow[1].upstream = "mirror.test:443";
  scene.allow[2].range = policy::AddressRange::parse("192.0.2.0/25");
  CHECK(scene.of().terms.policies[0].allow == scene.allow);

  scene.terms.shared = true;
  scene.terms.fleets["other"] = {.upstreams = {"*"}};
  const agent::Entitlement held = scene.of();
  CHECK(held.terms.policies[0].allow == std::vector{scene.allow[0]});
  CHECK(held.terms.grants.empty());
  CHECK(held.declared[0].allow == scene.allow);

  scene.terms.fleets["shop"] = {.upstreams = {"mirror.test:*"},
                                .ranges = {policy::AddressRange::parse("192.0.2.0/24")}};
  CHECK(scene.of().terms.policies[0].allow == scene.allow);
}

TEST_CASE("the operator's denials join each VM that has a network, and give none a network") {
  Scene scene;
  scene.terms.policy = {.name = "operator", .allow = {to("never.test", "")}, .deny = {to("ads.test", "")}};
  const wire::Terms terms = scene.of().terms;
  REQUIRE(terms.policies.size() == 2);
  CHECK(terms.policies[1].deny == scene.terms.policy.deny);
  CHECK(terms.policies[1].allow.empty());
  CHECK(agent::entitle({.fleet = "shop"}, {}, {}, {}, scene.terms).terms.policies.empty());
}

TEST_CASE("a VM gets the placeholders and values of only the credentials that its policies name") {
  Scene scene;
  scene.set(Scope::kFleet, "", "fleet's");
  CHECK(scene.of().placeholders == wire::Environment{{"API_TOKEN", "stand-in"}});
  scene.allow = {to("api.test", "credential.unknown")};
  CHECK(scene.value_for().empty());
  CHECK(scene.of().placeholders.empty());
  CHECK_THAT(to_json(scene.of().terms).dump(), !contains("fleet's"));
}

}  // namespace
}  // namespace space::test
