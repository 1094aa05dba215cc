#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>

#include "support/base/guarded.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/certificates.hpp"
#include "support/http/server.hpp"
#include "tests/e2e/credentials/fixtures.hpp"
#include "tests/e2e/harness/in_guest.hpp"
#include "tests/e2e/harness/operator_file.hpp"
#include "tests/e2e/harness/vault_transit.hpp"
#include "tests/e2e/network/world.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

// Two real sandboxes, and a site on loopback that notes the value which each request brings. api.test leads to it.
class Scene {
 public:
  Scene() { home.write("ca.pem", authority_.certificate); }

  void apply(std::string_view name, std::string_view keys, std::string_view more = "") const {
    home.apply(fmt::format(R"({0}credentials: {{{1}: {{placeholder_env: API_TOKEN, {2}}}}}
egress:
  api:
    allow:
      - {{host: api.test, upstream: "127.0.0.1:{3}", ca: ca.pem, credential: {1}}}
      - {{host: good.test, ca: ca.pem, credential: {1}}}
sandboxes: {{dev: {{template: tiny, egress: api, count: 2}}}}
{4})",
                           kTiny, name, keys, site_.port(), more));
  }

  void install_openssl() const {
    for (const char* sandbox : {"sandbox.dev[0]", "sandbox.dev[1]"}) install_program(home, sandbox, "openssl");
  }

  // The header that the site got, or else what the guest was told.
  std::string request_from(int sandbox, const std::string& host = "api.test") {
    seen_.lock()->clear();
    const Finished run = home.exec(fmt::format("sandbox.dev[{}]", sandbox), "host=" + host + R"(
      printf 'GET /me HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nConnection: close\r\n\r\n' $host $API_TOKEN |
        openssl s_client -quiet -connect $host:443)");
    const std::string seen = *seen_.lock();
    return seen.empty() ? run.out + run.err : seen;
  }

  uint16_t site_port() const { return site_.port(); }

  Home home;

 private:
  http::Tls identity() const {
    const auto leaf = crypto::issue_certificate(authority_, {.name = "api.test", .hosts = {"api.test", "good.test"}});
    return {.certificate = leaf.certificate, .key = leaf.key};
  }

  crypto::Certified authority_ = crypto::make_authority("test authority", 24h);
  Guarded<std::string> seen_;
  http::Server site_{{.tls = identity()}, {{"GET", "/me", [this](http::Exchange& exchange) {
                                              *seen_.lock() = exchange.header("authorization").value_or("no header");
                                            }}}};
};

void check_company_proxy(Scene& scene) {
  const fs::path log = scene.home.scratch() / "proxy.log";
  const Fd output = Fd::open(log, O_WRONLY | O_CREAT);
  Process proxy = Process::spawn({.argv = {"python3", source_folder() / "tests/e2e/credentials/company_proxy.py",
                                           std::to_string(scene.site_port())},
                                  .out = output.get()});
  const Undo stop([&] { proxy.kill(); });
  wait_until("the proxy's start", [&] { return !read_file(log).empty(); });

  scene.home.environment()["PROXY_PASSWORD"] = "pw";
  write_operator_file(scene.home, "proxy: {address: '127.0.0.1:3128', user: space, password: {env: PROXY_PASSWORD}}");
  scene.home.checked({"operator", "apply"});
  CHECK(scene.request_from(1, "good.test") == "Bearer value-of-the-sandbox");
  CHECK(read_file(log) == "ready\ngood.test:443 space:pw\n");
}

TEST_CASE("a running sandbox uses the nearest value at once, through a rename, a restart, Vault and a denial") {
  const World world;
  Scene scene;
  Home& home = scene.home;
  write_operator_file(home, "credentials: {api: {fleets: [test], hosts: [api.test]}}");
  scene.apply("api", "");
  scene.install_openssl();
  const Json pid = home.sandbox("sandbox.dev[0]")["pid"];
  const std::string placeholder = home.json({"credential", "ls"}).items().back()["placeholder"].as_string();
  CHECK(home.exec("sandbox.dev[0]", "echo $API_TOKEN").out == placeholder + "\n");
  CHECK_THAT(scene.request_from(0), contains(" 403 "));

  set_value(home, "value-of-the-installation", {"api", "--installation"});
  CHECK(scene.request_from(0) == "Bearer value-of-the-installation");
  CHECK_THAT(scene.request_from(0, "good.test"), contains(" 403 ") && contains("withheld by the operator"));
  set_value(home, "value-of-the-fleet", {"api"});
  set_value(home, "value-of-the-sandbox", {"api", "--sandbox", "dev[1]"});
  CHECK(scene.request_from(0) == "Bearer value-of-the-fleet");
  CHECK(scene.request_from(1) == "Bearer value-of-the-sandbox");
  home.checked({"credential", "revoke", "api", "--sandbox", "dev[0]"});
  CHECK_THAT(scene.request_from(0), contains(" 403 "));

  home.kill_agent();
  CHECK_THAT(scene.request_from(0), contains(" 403 "));
  CHECK(scene.request_from(1) == "Bearer value-of-the-sandbox");
  home.checked({"credential", "unset", "api", "--sandbox", "dev[0]"});
  CHECK(scene.request_from(0) == "Bearer value-of-the-fleet");

  home.environment()["TOKEN"] = "value-of-the-variable";
  scene.apply("login", "from: {env: TOKEN}", "moved: [{from: credential.api, to: credential.login}]");
  CHECK(scene.request_from(0) == "Bearer value-of-the-variable");
  CHECK(scene.request_from(1) == "Bearer value-of-the-sandbox");
  CHECK(home.exec("sandbox.dev[0]", "echo $API_TOKEN").out == placeholder + "\n");

  write_operator_file(home, "deny: [api.test]");
  home.checked({"operator", "apply"});
  CHECK_THAT(scene.request_from(1), !contains("value-of"));
  write_operator_file(home, "shared: true");
  home.checked({"operator", "apply"});
  CHECK_THAT(scene.request_from(1), !contains("value-of"));
  write_operator_file(home, "");
  home.checked({"operator", "apply"});
  CHECK(scene.request_from(1) == "Bearer value-of-the-sandbox");

  check_company_proxy(scene);

  if (!TestVault::is_installed()) return;
  const TestVault vault;
  vault.run({"kv", "put", "secret/ci/api", "token=value-of-vault-1"});
  home.environment()["VAULT_TOKEN"] = TestVault::kRootToken;
  write_operator_file(home, fmt::format("vault: {{url: \"{}\", token: {{env: VAULT_TOKEN}}}}", vault.url()));
  scene.apply("login", "from: {vault: secret/ci/api, field: token, refresh: 1s}");
  CHECK(scene.request_from(0) == "Bearer value-of-vault-1");
  home.kill_agent();
  vault.run({"kv", "put", "secret/ci/api", "token=value-of-vault-2"});
  wait_until("Vault's new value", [&] { return scene.request_from(0) == "Bearer value-of-vault-2"; });
  home.checked({"credential", "revoke", "login"});
  CHECK_THAT(scene.request_from(0), contains(" 403 "));
  home.checked({"credential", "unset", "login"});
  CHECK(scene.request_from(0) == "Bearer value-of-vault-2");

  vault.run({"kv", "delete", "secret/ci/api"});
  wait_until("the loss of Vault's value", [&] { return !scene.request_from(0).starts_with("Bearer"); });
  CHECK_THAT(home.space({"drift"}).out, contains("no such secret"));
  CHECK(home.sandbox("sandbox.dev[0]")["pid"] == pid);
  CHECK_THAT(home.agent_log(), !contains("value-of") && !contains(TestVault::kRootToken));
}

TEST_CASE("slow: a gateway stops using a value whose key is revoked or away, and goes on once it is back") {
  if (!TestTransit::is_installed()) return;
  const World world;
  const TestTransit vault;
  Scene scene;
  Home& home = scene.home;
  const auto wait_for = [&](const std::string& text) {
    wait_until("a request that gives " + text, [&] { return scene.request_from(0).find(text) != std::string::npos; });
  };
  vault.serve(home);
  home.environment()["TOKEN"] = "value-of-the-variable";
  scene.apply("api", "key: main, from: {env: TOKEN}", "keys: {main: " + TestTransit::key("24h") + "}");
  scene.install_openssl();
  CHECK(scene.request_from(0) == "Bearer value-of-the-variable");
  home.kill_agent();
  CHECK(scene.request_from(0) == "Bearer value-of-the-variable");

  // Within the cache time, a service that is away changes nothing.
  vault.freeze();
  CHECK(scene.request_from(0) == "Bearer value-of-the-variable");
  vault.thaw();
  scene.apply("api", "key: main, from: {env: TOKEN}", "keys: {main: " + TestTransit::key("2s") + "}");
  vault.freeze();
  wait_for(" 403 ");
  vault.thaw();
  wait_for("Bearer value-of-the-variable");

  // With no word from its agent, the gateway cannot know that the key still holds.
  home.checked({"exec", "sandbox.dev[0]", "--", "sh", "-c", R"(setsid sh -c 'until [ -e /enough ]; do
      printf "GET /unheard HTTP/1.1\r\nHost: api.test\r\nAuthorization: Bearer $API_TOKEN\r\nConnection: close\r\n\r\n" |
        openssl s_client -quiet -connect api.test:443; sleep 1; done' > /dev/null 2>&1 < /dev/null &)"});
  {
    const fs::path log = home.agent_data() / "gateways/test/gateway.log";
    const size_t seen = read_file(log).size();
    Process agent = Process::adopt(identify_process(home.agent_pid()).value()).value();
    agent.signal(SIGSTOP);
    const Undo go_on([&] { agent.signal(SIGCONT); });
    wait_until("the gateway has dropped the value",
               [&] { return read_file(log).find("has no value", seen) != std::string::npos; });
  }
  home.checked({"exec", "sandbox.dev[0]", "--", "touch", "/enough"});
  wait_for("Bearer value-of-the-variable");

  vault.revoke();
  wait_for(" 403 ");
  home.kill_agent();
  CHECK_THAT(scene.request_from(1), contains(" 403 "));
  vault.restore();
  wait_for("Bearer value-of-the-variable");
  CHECK_THAT(home.agent_log(), !contains("value-of"));
}

}  // namespace
}  // namespace space::test
