#include <cstdlib>

#include "support/base/files.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/http/fixture.hpp"

namespace space::test {
namespace {

std::string hello(const std::string& origin, const http::Tls& tls) {
  try {
    return http::Client({.origin = origin, .tls = tls}).send({.target = "/hello"}).body;
  } catch (const Error& error) {
    return error.code();
  }
}

TEST_CASE("a server with a CA answers only clients with a client certificate from that CA") {
  const Served served({hello_route()});
  const std::string origin = origin_of(served.server);
  http::Tls foreign = Trust().client;
  foreign.ca = served.trust.client.ca;

  CHECK(hello(origin, served.trust.client) == "hello");
  CHECK(hello(origin, {.ca = served.trust.client.ca}) == "unreachable");
  CHECK(hello(origin, foreign) == "unreachable");
  CHECK(hello(origin, served.trust.server) == "unreachable");
  CHECK(hello(origin_of(served.server, "http://127.0.0.1"), {}) == "unreachable");
}

TEST_CASE("a client checks the name or address in the server's certificate") {
  const Trust trust;
  const http::Server by_name({.tls = trust.issue(crypto::Role::kServer, {"localhost"})}, {hello_route()});
  const http::Server by_address({.tls = trust.server}, {hello_route()});

  CHECK(hello(origin_of(by_name, "https://localhost"), trust.client) == "hello");
  CHECK(hello(origin_of(by_name), trust.client) == "unreachable");
  CHECK(hello(origin_of(by_address, "https://localhost"), trust.client) == "unreachable");
}

TEST_CASE("a client trusts the system's roots only when it has no CA of its own") {
  const Trust trust;
  const http::Server server({.tls = http::Tls{.certificate = trust.server.certificate, .key = trust.server.key}},
                            {hello_route()});
  CHECK(hello(origin_of(server), {}) == "unreachable");

  const TemporaryFolder folder;
  write_file(folder.path() / "roots.pem", trust.authority.certificate);
  setenv("SSL_CERT_FILE", (folder.path() / "roots.pem").c_str(), 1);
  const Undo restore([] { unsetenv("SSL_CERT_FILE"); });

  CHECK(hello(origin_of(server), {}) == "hello");
  CHECK(hello(origin_of(server), {.ca = Trust().authority.certificate}) == "unreachable");
}

TEST_CASE("an expired certificate is refused") {
  const Served served({hello_route()});
  const auto old = crypto::issue_certificate(served.trust.authority,
                                             {.role = crypto::Role::kClient, .name = "old", .lifetime = -1h});

  CHECK(hello(origin_of(served.server), {served.trust.client.ca, old.certificate, old.key}) == "unreachable");
}

TEST_CASE("damaged or mismatched PEM is a clear error") {
  const Trust trust;
  const auto issue = [](const crypto::Certified& authority) { crypto::issue_certificate(authority, {.name = "a"}); };

  CHECK(error_of([&] { issue({"text", trust.authority.key}); }).code() == "bad_certificate");
  CHECK(error_of([&] { issue({trust.authority.certificate, trust.client.key}); }).code() == "bad_certificate");
  CHECK(error_of([&] {
          const http::Server server({.tls = http::Tls{"", trust.server.certificate, trust.client.key}}, {});
        }).code() == "bad_certificate");
}

}  // namespace
}  // namespace space::test
