#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

// It runs beside the gateway, so that it has the world's DNS server.
void start_tinyproxy(World& world) {
  const fs::path settings = world.folder() / "tinyproxy.conf";
  write_file(settings, "Port 3128\nListen 127.0.0.1\nTimeout 600\nLogLevel Info\nBasicAuth space sesame\n");
  world.start_server("proxy", {.argv = {"tinyproxy", "-d", "-c", settings}}, "Accepting connections");
}

TEST_CASE("all egress goes through the company proxy but for its exceptions, and credentials are still put in") {
  Node node;
  const StandIn guest("vm-one");
  start_tinyproxy(node.world);
  start_nginx(node.world);
  policy::Rule with_token = rule("good.test", {8443});
  with_token.credential = "credential.token";
  policy::Rule raw = rule("raw.good.test", {8080});
  raw.protocol = policy::Protocol::kTcp;
  node.networks->enforce(
      guest.with(allowing({rule("*.test"), with_token, raw, rule("mirror.test", {81}, "127.0.0.1:8080")}),
                 {grant("credential.token", "the-secret-value")}));
  Conversation direct = guest.connect(80);
  direct.say(get("good.test", "/before"));
  direct.hear("/before\n");

  wire::CompanyProxy proxy{.address = "127.0.0.1:3128",
                           .login = {Secret("space:sesame")},
                           .except = {policy::HostPattern::parse("other.test")}};
  node.set_proxy(proxy);
  CHECK(direct.hear_all() == "<reset>");
  CHECK(guest.curl("https://good.test/ http://good.test/") == "site serves good.test/\nsite serves good.test/\n");
  CHECK(guest.curl("http://raw.good.test:8080/") == "site serves raw.good.test:8080/\n");
  CHECK_THAT(guest.curl("https://good.test:8443/echo"), contains("it was ") && !contains("the-secret-value"));
  CHECK_THAT(read_file(node.world.folder() / "nginx.log"), contains("/echo Bearer the-secret-value"));
  CHECK(guest.curl("https://other.test/") == "site serves other.test/\n");
  CHECK(guest.curl("http://mirror.test:81/") == "node serves mirror.test:81/\n");
  CHECK_THAT(guest.curl("https://loopback.test/"), contains("resolves to a loopback address"));
  CHECK_THAT(guest.curl("https://unknown.test/"), contains("the company proxy answered 5"));
  CHECK_THAT(read_file(node.world.folder() / "proxy.log"),
             contains("CONNECT good.test:443") && contains("CONNECT good.test:80") &&
                 contains("CONNECT good.test:8443") && contains("CONNECT raw.good.test:8080") &&
                 !contains("other.test") && !contains("loopback.test"));

  proxy.login = {Secret("space:wrong")};
  node.set_proxy(proxy);
  CHECK_THAT(guest.curl("-i https://good.test/"), contains(" 502 ") && contains("the company proxy answered 40"));
  proxy.address = "127.0.0.1:3129";
  node.set_proxy(proxy);
  CHECK_THAT(guest.curl("http://good.test/"), contains("the company proxy cannot be reached"));
  CHECK_THAT(node.gateway_log(), !contains("sesame"));
}

TEST_CASE("the company proxy's authority vouches only for what goes through it") {
  Node node;
  const StandIn guest("vm-one");
  start_tinyproxy(node.world);
  // To the gateway, a site that the system's roots do not know is just like a proxy that ends TLS.
  const fs::path roots = node.world.certificate().string() + ".public";
  node.set_proxy(wire::CompanyProxy{.address = "127.0.0.1:3128",
                                    .login = {Secret("space:sesame")},
                                    .except = {policy::HostPattern::parse("other.test")},
                                    .ca = read_file(roots)});
  write_file(roots, read_file(node.root()));
  node.networks->enforce(guest.with(allowing({rule("*.test")})));

  CHECK(guest.curl("https://good.test/") == "site serves good.test/\n");
  CHECK_THAT(guest.curl("https://other.test/"), contains("its certificate is not trusted"));
}

}  // namespace
}  // namespace space::test
