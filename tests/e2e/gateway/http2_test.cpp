#include <fmt/core.h>

#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"

namespace space::test {
namespace {

TEST_CASE("HTTP/2 is carried with its bodies, and each of its requests is checked") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test", {8443}), rule("other.test", {8443})})));
  start_nginx(node.world);
  const std::string body = random_bytes(3 << 20);
  const fs::path file = node.world.folder() / "body";
  write_file(file, body);

  CHECK(guest.curl("https://good.test:8443/nginx") == "nginx speaks HTTP/2.0\n");
  CHECK(guest.curl("--http1.1 https://good.test:8443/nginx") == "nginx speaks HTTP/1.1\n");
  CHECK_THAT(guest.curl("-I https://good.test:8443/nginx"), contains("content-length: 22"));
  CHECK(guest.curl(fmt::format("--data-binary @{} https://good.test:8443/digest", file.string())) ==
        crypto::digest_of(body));
  CHECK(guest.curl(fmt::format("-X POST -T - https://good.test:8443/digest <{}", file.string())) ==
        crypto::digest_of(body));
  CHECK_THAT(guest.shell("h2load -n 500 -c 2 -m 100 https://good.test:8443/nginx"), contains("500 2xx"));

  const std::string faults = guest.shell(python("http2_client.py faults"));
  const auto lines = split(faults, '\n');
  INFO(faults);
  REQUIRE(lines.size() == 6);
  CHECK(lines[0].starts_with("403 space gateway: the request is for other.test"));
  CHECK(lines[1].starts_with("400 "));
  CHECK(lines[2] == "reset");
  CHECK(lines[3].starts_with("431 "));
  CHECK(lines[4] == "200 nginx speaks HTTP/2.0");
  CHECK_THAT(read_file(node.world.folder() / "nginx.log"), !contains("other.test"));
}

TEST_CASE("an HTTP/2 client that stalls or floods holds little memory, and others go on") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test", {8443})})));
  start_nginx(node.world);
  REQUIRE(guest.curl("https://good.test:8443/nginx") == "nginx speaks HTTP/2.0\n");
  const MemoryWatch memory(node.gateway()->pid());

  CHECK(guest.shell(python("http2_client.py shut_windows")) == "200 nginx speaks HTTP/2.0\n");
  CHECK(guest.shell(python("http2_client.py huge_windows")) == "200 nginx speaks HTTP/2.0\n");
  CHECK(guest.shell(python("http2_client.py resets")) == "the connection ended\n");
  CHECK(guest.shell(python("http2_client.py refusals")) == "the connection ended\n");
  CHECK(guest.shell(python("http2_client.py endless_head")) == "the connection ended\n");
  CHECK(guest.curl("https://good.test:8443/nginx") == "nginx speaks HTTP/2.0\n");
  memory.check_growth_below(Bytes::mib(32));
}

TEST_CASE("gRPC streams both ways, with its trailers, and a method can be refused") {
  Node node;
  const StandIn guest("vm-one");
  policy::Rule service = rule("good.test", {8445});
  service.paths = {policy::PathPattern::parse("/test.Echo/*")};
  service.credential = GENERATE("", "credential.token");
  node.networks->enforce(guest.with(allowing({service}), {grant("credential.token", "the-secret-value")}));
  start_site(node.world, "grpc", python("grpc_peers.py serve " + node.world.certificate().string()), "ready");

  CHECK(guest.shell(python("grpc_peers.py call good.test:8445")) ==
        "echoed\nechoed\nechoed\n[] OK {'farewell': 'so long'}\nNOT_FOUND no such thing\n"
        "PERMISSION_DENIED space gateway: POST good.test:8445/test.Other/Call is not allowed by egress.web\n");
}

}  // namespace
}  // namespace space::test
