#include <unistd.h>

#include <array>
#include <cstdlib>

#include "support/base/files.hpp"
#include "support/base/undo.hpp"
#include "support/crypto/hash.hpp"
#include "support/http/proxy.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/memory.hpp"
#include "tests/unit/http/fixture.hpp"

namespace space::test {
namespace {

void count_body(http::Exchange& exchange) {
  std::array<char, 65536> buffer;
  size_t total = 0;
  while (const size_t count = exchange.read_some(buffer)) total += count;
  exchange.reply(200, Json(total));
}

void wait_for_stop(http::Exchange& exchange) { Deadline(10min, exchange.stop()).pause(10min); }

TEST_CASE("large bodies stream both ways in bounded memory") {
  constexpr size_t kSize = 256 << 20;
  const auto send_much = [](http::Exchange& exchange) {
    exchange.begin_stream(200, "text/plain");
    const std::string piece(1 << 20, 'x');
    for (size_t sent = 0; sent < kSize; sent += piece.size()) exchange.write(piece);
  };
  const Served served({{"PUT", "/", count_body}, {"GET", "/", send_much}});
  const TemporaryFolder folder;
  write_file(folder.path() / "layer", "");
  fs::resize_file(folder.path() / "layer", kSize);
  const MemoryWatch memory(getpid());
  size_t received = 0;

  CHECK(served.client.send({.method = "PUT", .body_file = folder.path() / "layer"}).body == std::to_string(kSize));
  served.client.send({.on_body = [&](std::string_view bytes) { received += bytes.size(); }}).checked();

  CHECK(received == kSize);
  memory.check_growth_below(Bytes(kSize / 4));
  CHECK(error_of([&] { served.client.send({.body_limit = 1000}); }).code() == "too_large");
  CHECK(error_of([&] { served.client.send({.on_body = [](std::string_view) { throw Error("mine", ""); }}); }).code() ==
        "mine");
}

TEST_CASE("a call succeeds after the server has restarted under a kept connection") {
  const Trust trust;
  const std::vector<http::Route> routes = {{"PUT", "/", count_body}};
  auto server = std::make_unique<http::Server>(http::ServerOptions{.tls = trust.server}, routes);
  const http::ServerOptions same_port{.port = server->port(), .tls = trust.server};
  const http::Client client({.origin = origin_of(*server), .tls = trust.client});

  for (const size_t size : {1, 0, 10, 8 << 20, 0}) {
    CHECK(client.send({.method = "PUT", .body = std::string(size, 'x')}).body == std::to_string(size));
    server.reset();
    server = std::make_unique<http::Server>(same_port, routes);
  }
  server.reset();
  CHECK(error_of([&] { client.send({}); }).code() == "unreachable");
}

TEST_CASE("a silent server is given up on, and a stop ends a call") {
  std::stop_source stop;
  const auto stop_the_caller = [&](http::Exchange& exchange) {
    stop.request_stop();
    wait_for_stop(exchange);
  };
  const Served served({{"GET", "/silent", wait_for_stop}, {"GET", "/stop", stop_the_caller}});
  const http::Client hasty({.origin = origin_of(served.server), .tls = served.trust.client, .idle_limit = 100ms});

  const Error silence = error_of([&] { hasty.send({.target = "/silent"}); });
  CHECK(silence.code() == "unreachable");
  CHECK_THAT(silence.cause(), contains("silent for 100ms"));
  CHECK(error_of([&] { served.client.send({.target = "/stop", .stop = stop.get_token()}); }).code() == "cancelled");
}

TEST_CASE("a line break in a header and a bad URL are refused without being quoted") {
  const Served served({hello_route()});

  const Error header = error_of([&] { served.client.send({.headers = {{"Authorization", "secret\r\nX: 1"}}}); });
  const Error target = error_of([&] { served.client.send({.target = "/a secret"}); });

  CHECK(header.code() == "bad_request");
  CHECK(target.code() == "bad_url");
  CHECK_THAT(header.cause() + target.cause(), !contains("secret"));
  CHECK(error_of([] { const http::Client client({.origin = "ftp://example.test"}); }).code() == "bad_url");
}

TEST_CASE("a request for another host goes to the proxy, with the proxy's login") {
  const http::Server proxy({}, {{"GET", "http://example.test/page", [](http::Exchange& exchange) {
                                   exchange.reply(200, "text/plain", exchange.header("Proxy-Authorization").value());
                                 }}});
  setenv("http_proxy", origin_of(proxy, "http://ann:p%40ss@127.0.0.1").c_str(), 1);
  const Undo restore([] { unsetenv("http_proxy"); });

  CHECK(http::Client({.origin = "http://example.test"}).send({.target = "/page"}).body ==
        "Basic " + crypto::to_base64("ann:p@ss"));
}

TEST_CASE("the proxy variables apply to every host but loopback and those in no_proxy") {
  const std::map<std::string, std::string> variables = {{"HTTPS_PROXY", "proxy.test:3128"},
                                                        {"no_proxy", ".inner.test, 10.0.0.0/8,port.test:5000"}};
  const auto proxy = [&](std::string_view host, int port = 0, std::string_view scheme = "https") {
    const auto lookup = [&](const char* name) {
      return variables.contains(name) ? variables.at(name).c_str() : nullptr;
    };
    return http::proxy_for(scheme, host, port, lookup).value_or("direct");
  };

  for (const char* host : {"example.com", "spinner.test", "11.0.0.1", "port.test", "127.example.com"}) {
    CHECK(proxy(host) == "http://proxy.test:3128");
  }
  for (const char* host : {"localhost", "127.0.0.9", "inner.test", "a.Inner.test", "10.2.3.4"}) {
    CHECK(proxy(host) == "direct");
  }
  CHECK(proxy("port.test", 5000) == "direct");
  CHECK(proxy("example.com", 0, "http") == "direct");
}

}  // namespace
}  // namespace space::test
