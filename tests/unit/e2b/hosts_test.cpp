#include "server/e2b/hosts.hpp"

#include <string>

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

namespace e2b = server::e2b;

TEST_CASE("a host names one port of one sandbox, right below the domain") {
  const auto named = [](const char* host) {
    const auto found = e2b::parse_host(host, "sandboxes.test:8443");
    return found ? found->sandbox_id + " " + std::to_string(found->port) : "nothing";
  };
  CHECK(named("8000-claim-a1.sandboxes.test:8443") == "claim-a1 8000");
  CHECK(named("65535-Claim-A1.Sandboxes.Test") == "claim-a1 65535");
  for (const char* host :
       {"", "sandboxes.test", "80.sandboxes.test", "80-.sandboxes.test", "-a.sandboxes.test", "0-a.sandboxes.test",
        "080-a.sandboxes.test", "65536-a.sandboxes.test", "80-a_b.sandboxes.test", "80-a.b.sandboxes.test",
        "80-a.sandboxes.test.example.com", "[::1]:8443"}) {
    CAPTURE(host);
    CHECK(named(host) == "nothing");
  }
}

TEST_CASE("a domain is a name that a wildcard certificate can cover, perhaps with a port") {
  CHECK(e2b::is_domain("sandboxes.example.com"));
  CHECK(e2b::is_domain("sandboxes.localhost:8443"));
  CHECK(e2b::port_of_domain("sandboxes.example.com") == 443);
  CHECK(e2b::port_of_domain("sandboxes.localhost:8443") == 8443);
  for (const char* domain : {"", "localhost", "*.a.test", "A.test", "a..test", "a.test.", "a.test:", "a.test:0",
                             "https://a.test", "127.0.0.1", "a.test,DNS:b.test"}) {
    CAPTURE(domain);
    CHECK_FALSE(e2b::is_domain(domain));
  }
}

TEST_CASE("a mask's ${PORT} is the port") { CHECK(e2b::masked_host("${PORT}.a.test:${PORT}", 80) == "80.a.test:80"); }

}  // namespace
}  // namespace space::test
