#include "tests/e2e/harness/vault_transit.hpp"

#include <fmt/core.h>

#include "support/http/client.hpp"
#include "tests/e2e/harness/operator_file.hpp"
#include "tests/e2e/harness/test_registry.hpp"
#include "tests/e2e/harness/vault_program.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

Json policy(std::string_view capability) {
  return Json::object({{"policy", fmt::format(R"(path "transit/encrypt/*" {{ capabilities = ["{0}"] }}
                                                 path "transit/decrypt/*" {{ capabilities = ["{0}"] }})",
                                              capability)}});
}

}  // namespace

bool TestTransit::is_installed() { return has_vault(); }

TestTransit::TestTransit() : LoopbackServer(false) {
  write_file(folder() / "settings.hcl", "disable_clustering = true\n");
  launch({vault_program().value(), "server", "-dev", "-dev-no-store-token", "-dev-listen-address=" + address(),
          "-config=" + (folder() / "settings.hcl").string()},
         {{"VAULT_DEV_ROOT_TOKEN_ID", kRootToken}}, "/v1/sys/health");
  wait_for_text(folder() / "log", "Root Token: ", '\n');
  call("POST", "sys/mounts/transit", Json::object({{"type", "transit"}}));
  call("POST", std::string("transit/keys/") + kKey);
  restore();
}

std::string TestTransit::serve(const Home& home, const std::string& token_period, const std::string& more) const {
  const Json wish = Json::object({{"policies", Json::array({"space"})}, {"period", token_period}});
  std::string token = call("POST", "auth/token/create", wish)["auth"]["client_token"].as_string();
  const fs::path file = home.scratch() / "vault-token";
  write_file(file, token);
  write_operator_file(home, fmt::format("vault: {{url: \"{}\", token: {{file: {}}}}}\n{}", url(), file.string(), more));
  return token;
}

std::string TestTransit::key(const std::string& cache, const std::string& name) {
  return fmt::format("{{vault_transit: {{name: {}}}, cache: {}}}", name, cache);
}

void TestTransit::revoke() const { call("PUT", "sys/policies/acl/space", policy("deny")); }

void TestTransit::restore() const { call("PUT", "sys/policies/acl/space", policy("update")); }

void TestTransit::seal() const { call("PUT", "sys/seal"); }

void TestTransit::unseal() const {
  call("PUT", "sys/unseal", Json::object({{"key", wait_for_text(folder() / "log", "Unseal Key: ", '\n')}}));
}

Json TestTransit::call(const std::string& method, const std::string& path, const Json& body) const {
  const http::Response reply = http::Client({.origin = url()})
                                   .send({.method = method,
                                          .target = "/v1/" + path,
                                          .headers = {{"X-Vault-Token", kRootToken}},
                                          .body = method == "GET" ? "" : body.dump()});
  if (reply.status / 100 != 2) FAIL("Vault answered " << reply.status << " to " << path << ": " << reply.body);
  return reply.body.empty() ? Json() : Json::parse(reply.body);
}

}  // namespace space::test
