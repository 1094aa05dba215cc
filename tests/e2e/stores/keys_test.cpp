#include <fmt/core.h>

#include "support/keys/aws_kms.hpp"
#include "support/keys/vault_transit.hpp"
#include "support/store/aws/credentials.hpp"
#include "tests/e2e/harness/kms_server.hpp"
#include "tests/e2e/harness/vault_transit.hpp"
#include "tests/e2e/stores/fixtures.hpp"

namespace space::test {
namespace {

std::string with_keys(const Home& home, const std::string& keys) {
  return fmt::format("stores: {{main: {{folder: {}/objects}}}}\nkeys: {{{}}}\n", home.scratch().string(), keys);
}

std::string code_of_find(const keys::Shelf& shelf, const keys::DataKey& key) {
  try {
    return shelf.keys->find(key.id, {}).bytes == key.bytes ? "readable" : "other bytes";
  } catch (const Error& error) {
    return error.code();
  }
}

TEST_CASE("a key in Vault is rotated, revoked, away and restored, and nothing is lost or uploaded again") {
  if (!TestTransit::is_installed()) return;
  const TestTransit vault;
  const Home home(without_vms());
  const std::string manifest = with_keys(home, "main: " + TestTransit::key());
  CHECK_THAT(failed_apply(home, manifest), contains("the operator's file names no server"));
  const std::string token = vault.serve(home);
  CHECK_THAT(failed_apply(home, with_keys(home, "main: " + TestTransit::key("1s", "none"))),
             contains("transit/none in Vault"));
  home.apply(manifest);
  AgentShelves shelves(home, {.vault = wire::VaultServer{vault.url(), {Secret(token)}}});
  const keys::Shelf shelf = shelves.open("store.main", "key.main");
  const keys::DataKey key = shelf.keys->current({});
  shelf.objects->put("packs/1", "data", {});
  const auto written = shelf.objects->find("packs/1", {})->modified;
  CHECK(listed_keys(home) == Lines{"store.main key.main v1 readable"});

  vault.call("POST", "transit/keys/sandboxes/rotate");
  CHECK_THAT(home.checked({"key", "rotate"}), contains("Rewrapped 1 data key"));
  vault.call("POST", "transit/keys/sandboxes/config", Json::object({{"min_decryption_version", 2}}));
  CHECK(listed_keys(home) == Lines{"store.main key.main v2 readable"});

  vault.revoke();
  wait_until("the cached key's end", [&] { return code_of_find(shelf, key) == "key_refused"; });
  CHECK(error_of([&] { shelf.keys->current({}); }).code() == "key_refused");
  CHECK(listed_keys(home) == Lines{"store.main key.main v2 refused"});
  wait_for_drift(home, "permission denied");
  CHECK_THAT(refusal_of(home, {"key", "rotate"}), contains("nothing is lost"));
  vault.restore();

  vault.seal();
  CHECK(code_of_find(shelf, key) == "key_unreachable");
  CHECK(error_of([&] { shelf.keys->current({}); }).code() == "key_unreachable");
  CHECK(listed_keys(home) == Lines{"store.main key.main v2 unreachable"});
  vault.unseal();
  wait_for_drift(home, "");
  CHECK(shelf.keys->current({}).bytes == key.bytes);

  vault.call("POST", "transit/keys/next", Json::object({{"derived", true}}));
  home.write_manifest(with_keys(home, "main: " + TestTransit::key("1s", "next")));
  CHECK_THAT(home.checked({"plan"}), contains("keep vault_transit:transit/sandboxes until"));
  home.checked({"apply", "--auto-approve"});
  vault.call("POST", "transit/keys/sandboxes/config", Json::object({{"deletion_allowed", true}}));
  vault.call("DELETE", "transit/keys/sandboxes");
  CHECK(listed_keys(home) == Lines{"store.main key.main v1 readable"});
  CHECK(shelf.objects->find("packs/1", {})->modified == written);
  CHECK_THAT(home.agent_log(), !contains(token));

  // Vault would make it again for a token that may.
  const auto deleted = keys::vault_transit(
      [&] { return keys::VaultLogin{vault.url(), Secret(TestTransit::kRootToken)}; }, "transit", "sandboxes");
  CHECK_THAT(error_of([&] { deleted->wrap(Secret("x"), {}, {}); }).cause(), contains("encryption key not found"));
}

TEST_CASE("slow: the agent renews Vault's token") {
  if (!TestTransit::is_installed()) return;
  const TestTransit vault;
  const Home home(without_vms());
  home.apply(with_keys(home, ""));
  const Json token = Json::object({{"token", vault.serve(home, "15s")}});
  home.checked({"operator", "apply"});
  const auto renewed_at = [&] { return vault.call("POST", "auth/token/lookup", token)["data"]["last_renewal_time"]; };

  wait_until("the first renewal", [&] { return !renewed_at().is_null(); });
  const Json first = renewed_at();
  wait_until("the second", [&] { return renewed_at() != first; });
  CHECK(renewed_at().as_integer() > first.as_integer());
}

TEST_CASE("a key file gains a line, moves, and takes over from the node's key and from one that is gone") {
  const Home home(without_vms());
  const fs::path file = home.scratch() / "main.key";
  const auto key_in = [&](const char* name, const char* file_name) {
    return fmt::format("{}: {{file: {}/{}}}", name, home.scratch().string(), file_name);
  };
  const std::string first = new_key_line();
  const std::string second = new_key_line();
  write_file(file, first);
  home.write_manifest(with_keys(home, key_in("main", "main.key")));
  CHECK_THAT(home.checked({"key", "ls"}), contains("no data keys"));
  home.checked({"apply", "--auto-approve"});
  const keys::DataKey key = AgentShelves(home).open("store.main", "key.main").keys->current({});
  const keys::DataKey own = AgentShelves(home).open("", "").keys->current({});
  AgentShelves(home).open("store.main", "").objects->put("packs/1", "data", {});
  CHECK(listed_keys(home) == Lines{"node node readable", "store.main key.main readable"});

  write_file(file, second);
  wait_for_drift(home, "what lies in store.main: no line of");
  write_file(file, first + second);
  home.checked({"key", "rotate", "main"});
  write_file(file, second);
  wait_for_drift(home, "");

  fs::rename(file, home.scratch() / "moved.key");
  home.apply(with_keys(home, key_in("main", "moved.key")));
  CHECK_THAT(home.checked({"key", "ls"}), contains("moved.key") && !contains("main.key"));

  write_file(home.scratch() / "next.key", new_key_line());
  home.apply(with_keys(home, key_in("next", "next.key")));
  CHECK(code_of_find(AgentShelves(home).open("store.main", "key.next"), key) == "readable");
  const std::string old_name = "file:" + (home.scratch() / "moved.key").string();
  CHECK_THAT(home.space({"key", "rotate"}).err, contains("--from " + old_name));
  home.checked({"key", "rotate", "next", "--from", old_name});
  home.checked({"key", "rotate", "next", "--from", "node"});
  fs::remove(home.scratch() / "moved.key");
  CHECK(listed_keys(home) == Lines{"node key.next readable", "store.main key.next readable"});
  CHECK(code_of_find(AgentShelves(home).open("store.main", "key.main"), key) == "readable");
  CHECK(code_of_find(AgentShelves(home).open("", ""), own) == "readable");
  CHECK_THAT(refusal_of(home, {"key", "rotate", "nxet"}), contains("has no key.nxet"));
}

TEST_CASE("slow: a key in AWS KMS, as moto imitates it, wraps for one context, and is disabled, away and replaced") {
  if (!TestKms::is_installed()) return;
  TestKms kms;
  const Home home(without_vms());
  const auto manifest = [&](const std::string& arn) {
    return with_keys(home, fmt::format("main: {{aws_kms: {{key: '{}', endpoint: '{}'}}, cache: 1s}}", arn, kms.url()));
  };
  const std::string arn = kms.make_key();
  const std::string next = kms.make_key();
  home.apply(manifest(arn));
  AgentShelves shelves(home);
  const keys::Shelf shelf = shelves.open("store.main", "key.main");
  const keys::DataKey key = shelf.keys->current({});

  const auto wrapper = [&](const std::string& name) {
    return keys::aws_kms(
        {name, TestS3::kRegion, kms.url(), "", std::make_shared<aws::CredentialCache>(aws::Login{aws::environment()})});
  };
  const std::string wrapped = wrapper(arn)->wrap(Secret("plain"), {{"fleet", "a"}}, {});
  CHECK(wrapper(arn)->unwrap(wrapped, {{"fleet", "a"}}, {}).reveal() == "plain");
  CHECK(error_of([&] { wrapper(arn)->unwrap(wrapped, {{"fleet", "b"}}, {}); }).code() == "key_refused");
  CHECK(error_of([&] { wrapper(next)->unwrap(wrapped, {{"fleet", "a"}}, {}); }).code() == "key_refused");

  kms.call("DisableKey", Json::object({{"KeyId", arn}}));
  wait_until("the cached key's end", [&] { return code_of_find(shelf, key) == "key_refused"; });
  wait_for_drift(home, "DisabledException");
  CHECK_THAT(failed_apply(home, manifest(next)), contains("may still need the earlier key"));
  kms.call("EnableKey", Json::object({{"KeyId", arn}}));
  home.apply(manifest(next));
  kms.call("DisableKey", Json::object({{"KeyId", arn}}));
  CHECK(listed_keys(home) == Lines{"store.main key.main readable"});

  kms.stop();
  CHECK(listed_keys(home) == Lines{"store.main key.main unreachable"});
}

}  // namespace
}  // namespace space::test
