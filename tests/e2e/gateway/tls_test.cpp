#include <fmt/core.h>

#include "support/crypto/certificates.hpp"
#include "tests/e2e/gateway/peers.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using namespace std::string_literals;

std::string sized(const std::string& bytes) {
  return std::string{static_cast<char>(bytes.size() >> 8U), static_cast<char>(bytes.size())} + bytes;
}

std::string encrypted_hello_for(const std::string& host) {
  const std::string extensions = "\0\0"s + sized(sized('\0' + sized(host))) + "\xfe\x0d" + sized("sealed");
  return "\x16\3\1" +
         sized("\1\0"s + sized("\3\3" + std::string(32, 'r') + '\0' + sized("\xc0\x2b") + "\1\0"s + sized(extensions)));
}

TEST_CASE("the gateway ends TLS with certificates that strict clients accept, also to say why it refuses") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test"), rule("*.good.test")})));
  const std::string long_name = std::string(60, 'a') + ".good.test";

  CHECK(guest.curl("https://good.test/a") == "site serves good.test/a\n");
  CHECK(guest.curl("--tls-max 1.2 https://GOOD.test.:443/a") == "site serves good.test/a\n");
  CHECK(guest.curl("https://" + long_name) == "site serves " + long_name + "/\n");
  // With no openssl on the PATH, it uses a TLS of its own.
  CHECK_THAT(guest.shell("PATH=/none /bin/busybox wget -qO- https://good.test/old"), contains("serves good.test/old"));
  // Python 3.13 sets these two flags by default.
  CHECK(guest.shell(R"sh(/usr/bin/python3 -c "
import ssl, urllib.request
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
print(urllib.request.urlopen('https://good.test/python', context=strict).read().decode(), end='')")sh") ==
        "site serves good.test/python\n");
  CHECK_THAT(guest.shell("openssl s_client -connect good.test:443 -x509_strict -purpose sslserver "
                         "-attime $(date -d '-60 days' +%s) </dev/null"),
             contains("issuer=CN = test intermediate") && contains("Verify return code: 0 (ok)"));

  const std::string seen = node.world.site_log();
  const std::string other = " --resolve other.test:443:11.0.0.2 https://other.test/";
  const auto refused = contains("other.test:443/ is not allowed by egress.web");
  CHECK_THAT(guest.curl("-i" + other), contains(" 403 ") && refused);
  CHECK_THAT(guest.curl("-i --no-alpn" + other), contains(" 403 ") && refused);
  CHECK_THAT(guest.shell("nghttp -v -H ':authority: other.test' https://11.0.0.2/"),
             contains(":status: 403") && contains("not allowed by egress.web"));
  CHECK_THAT(guest.curl("https://11.0.0.2/"), contains("access denied"));
  CHECK(node.world.site_log() == seen);
  CHECK_THAT(node.world.dns_log(), !contains("other.test"));

  CHECK_THAT(guest.curl("-H 'Host: x.good.test' https://good.test/"), contains("its TLS connection is for"));
  CHECK_THAT(guest.curl("--cacert " + node.world.certificate().string() + " https://good.test/"), contains("(60)"));
  wait_until("the failed handshake in the log",
             [&] { return node.gateway_log().find("did not finish its TLS handshake") != std::string::npos; });
}

TEST_CASE("a new authority is used at once, and ends no connection") {
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test", {443, 8443})})));
  start_nginx(node.world);
  start_site(node.world, "streams", python("stream_peers.py serve " + node.world.certificate().string()), "ready");
  Background events(guest, node.world, "curl -sSN https://good.test:8443/events");
  events.wait_for("first");

  const crypto::Certified next = crypto::make_authority("next", std::chrono::hours(24));
  node.settings = {.certificate = next.certificate, .key = {Secret(next.key)}};
  node.networks->configure(node.settings);
  const fs::path next_root = node.world.folder() / "next.pem";
  write_file(next_root, next.certificate);

  CHECK_THAT(guest.curl("https://good.test/"), contains("(60)"));
  CHECK(guest.curl(fmt::format("--cacert {} https://good.test:8443/events/release", next_root.string())).empty());
  CHECK(events.result() == "data: first\n\ndata: last\n\n");
}

TEST_CASE("a server must prove to be the allowed host, by the system's roots or by the rule's authority") {
  Node node;
  const StandIn guest("vm-one");
  const crypto::Certified authority = crypto::make_authority("private", std::chrono::hours(24));
  const auto serve = [&](const std::string& name, int port, std::chrono::hours lifetime) {
    const auto made = crypto::issue_certificate(authority, {.name = name, .hosts = {name}, .lifetime = lifetime});
    const fs::path file = node.world.folder() / (name + ".pem");
    write_file(file, made.certificate + made.key);
    start_site(node.world, name, fmt::format("openssl s_server -www -accept {} -cert {}", port, file.string()),
               "ACCEPT");
  };
  serve("private.test", 9001, std::chrono::hours(1));
  serve("expired.test", 9002, std::chrono::hours(-1));
  const auto vouched = [&](const char* host, uint16_t port, const char* upstream) {
    policy::Rule made = rule(host, {port}, upstream);
    made.ca = authority.certificate;
    return made;
  };
  node.networks->enforce(
      guest.with(allowing({vouched("private.test", 443, "11.0.0.2:9001"), rule("private.test", {444}, "11.0.0.2:9001"),
                           vouched("expired.test", 443, "11.0.0.2:9002"), vouched("wrong.test", 443, "good.test:443"),
                           vouched("good.test", 443, ""), rule("good.test", {80, 81})})));

  CHECK_THAT(guest.curl("https://private.test/"), contains("s_server"));
  CHECK(guest.curl("https://good.test/") == "site serves good.test/\n");
  const auto distrusted = contains("its certificate is not trusted");
  CHECK_THAT(guest.curl("-i https://private.test:444/"), contains(" 502 ") && distrusted);
  CHECK_THAT(guest.curl("-i https://expired.test/"), distrusted && contains("expired"));
  CHECK_THAT(guest.curl("-i https://wrong.test/"), distrusted && contains("hostname mismatch"));
  CHECK_THAT(node.world.site_log(), !contains("GET wrong.test"));
  CHECK_THAT(guest.curl("-i https://good.test:81/"), contains(" 502 ") && contains("Connection refused"));
  CHECK_THAT(guest.shell("nghttp -v https://good.test/"),
             contains(":status: 502") && contains("does not speak HTTP/2"));
}

TEST_CASE("under passthrough a client sees the server's own certificate, and an encrypted hello is refused") {
  Node node;
  const StandIn guest("vm-one");
  policy::Rule pinned = rule("good.test");
  pinned.protocol = policy::Protocol::kPassthrough;
  node.networks->enforce(guest.with(allowing({pinned})));

  CHECK(guest.ask(encrypted_hello_for("good.test"), 443) == "\x15\3\3\0\2\2\x31"s);
  CHECK_THAT(node.gateway_log(), contains("an encrypted hello could name another host"));
  CHECK_THAT(guest.curl("-i http://good.test/"), contains(" 403 "));
  CHECK(node.world.site_log() == "ready\n");

  CHECK(guest.curl("--cacert " + node.world.certificate().string() + " https://good.test/") ==
        "site serves good.test/\n");
  CHECK_THAT(guest.curl("https://good.test/"), contains("(60)"));
}

TEST_CASE("slow: Go accepts the gateway's certificates, and speaks HTTP/2 through it") {
  const auto go = find_program("go");
  if (!go) {
    WARN("SKIPPED: go is not on the PATH, so its verifier has not seen the gateway's certificates");
    return;
  }
  Node node;
  const StandIn guest("vm-one");
  node.networks->enforce(guest.with(allowing({rule("good.test", {8443})})));
  start_nginx(node.world);
  write_file(node.world.folder() / "fetch.go", R"(package main
import ("io"; "net/http"; "os")
func main() {
  response, err := http.Get(os.Args[1])
  if err != nil { panic(err) }
  io.Copy(os.Stdout, response.Body)
})");
  run_checked({.argv = {go->string(), "build", "fetch.go"}, .env = {{"CGO_ENABLED", "0"}}, .cwd = node.world.folder()},
              900s);
  CHECK(guest.shell((node.world.folder() / "fetch").string() + " https://good.test:8443/nginx") ==
        "nginx speaks HTTP/2.0\n");
}

}  // namespace
}  // namespace space::test
