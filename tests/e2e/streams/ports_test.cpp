#include <array>
#include <cstdlib>
#include <string>

#include "support/crypto/hash.hpp"
#include "tests/e2e/guest/fixtures.hpp"
#include "tests/e2e/streams/guest_site.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {
namespace {

constexpr const char* kShowHead = R"sh(printf 'HTTP/1.0 200 OK\r\nSet-Cookie: a=b\r\nX-Own: 1\r\n\r\n%s' "$head")sh";

void check_requests(const Box& box) {
  add_page(box, "head", kShowHead);
  const ApiReply shown = box.send("DELETE", "ports/80/proxy/head?a=%2F+b", "", {{"Cookie", "a=b"}, {"X-Mine", "1"}});
  CHECK(shown.body.starts_with("DELETE /head?a=%2F+b\nHost: localhost:80\n"));
  CHECK_THAT(shown.body, contains("X-Mine: 1") && !contains(box.api->token()) && !contains("Cookie"));
  CHECK(shown.headers.at("x-own") == "1");
  CHECK_FALSE(shown.headers.contains("set-cookie"));
  CHECK(shown.headers.at("content-security-policy").starts_with("sandbox "));
  CHECK(box.send("HEAD", "ports/80/proxy/head").status == 200);

  add_page(box, "echo", R"sh(printf 'HTTP/1.1 201 Made\r\nContent-Length: 1000000\r\n\r\n'; head -c 1000000)sh");
  const std::string bytes = noise(1'000'000);
  const ApiReply echoed = box.send("POST", "ports/80/proxy/echo", bytes);
  CHECK(echoed.status == 201);
  CHECK(crypto::digest_of(echoed.body) == crypto::digest_of(bytes));

  add_page(box, "events", R"sh(printf 'HTTP/1.1 200 OK\r\n\r\nevent: early\ndata: 1\n\n'; cat)sh");
  Listener(*box.api, {.target = box.at("ports/80/proxy/events")}).await("early");

  add_page(box, "moved", R"sh(printf 'HTTP/1.1 307 Moved\r\nLocation: /v1/tokens\r\n\r\n')sh");
  CHECK(box.send("GET", "ports/80/proxy/moved").headers.at("location") == box.at("ports/80/proxy/v1/tokens"));

  CHECK(box.send("GET", "ports/81/proxy/").code() == "port_closed");
  CHECK(box.send("GET", "ports/0/proxy/").status == 400);
  CHECK(box.send("GET", "ports/80/proxy/%2e%2e/head").code() == "bad_path");
}

void check_bad_replies(const Box& box) {
  for (const char* script : {"true", R"sh(printf 'SSH-2.0-server\r\n\r\n')sh",
                             R"sh(printf 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab')sh",
                             R"sh(printf 'HTTP/1.1 200 OK\r\nA: b\rSet-Cookie: a=b\r\n\r\n')sh",
                             R"sh(printf 'HTTP/1.1 101 Go\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n')sh",
                             R"sh(printf 'HTTP/1.1 200 OK\r\nA: '; tr '\0' a </dev/zero)sh"}) {
    CAPTURE(script);
    add_page(box, "bad", script);
    CHECK(box.send("GET", "ports/80/proxy/bad").code() == "bad_reply");
  }

  add_page(box, "two", R"sh(printf 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\naHTTP/1.1 418 Forged\r\n\r\n')sh");
  CHECK(box.send("GET", "ports/80/proxy/two").body == "a");
  CHECK(box.api->call("GET", "/v1/caller").status == 200);

  add_page(box, "short", R"sh(printf 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n')sh");
  CHECK(error_of([&] { box.send("GET", "ports/80/proxy/short"); }).code() == "unreachable");
}

void check_websocket(const Box& box) {
  const http::Link link({.origin = box.api->url(), .tls = {.ca = read_file(box.api->ca())}});
  const auto socket =
      link.upgrade({.target = box.at("ports/80/proxy/socket"),
                    .headers = {{"Authorization", "Bearer " + box.api->token()}, {"Upgrade", "websocket"}}});
  socket->write("echo");
  std::string heard;
  for (std::array<char, 16> buffer{}; heard.size() < 8;) {
    const size_t count = socket->read_some(buffer);
    REQUIRE(count > 0);
    heard.append(buffer.data(), count);
  }
  CHECK(heard == "\x81\x02hiecho");
}

void check_links(const Box& box) {
  const Api maker(box.home, {"--role", "run"});
  const Api nobody(box.api->url(), box.api->ca(), "");
  const Json link = maker.checked("POST", box.at("ports/80/links"));
  const std::string path = link["path"].as_string();
  const std::string secret = path.substr(15, 40);
  CHECK(link["url"] == box.api->url() + path);

  const ApiReply shown = nobody.call("GET", path + "head", {}, {{"Referer", link["url"].as_string()}});
  CHECK(shown.status == 200);
  CHECK_THAT(shown.body, !contains(secret));
  CHECK(nobody.call("GET", box.at("ports/80/proxy/head")).status == 401);
  CHECK(Api(box.api->url(), box.api->ca(), secret).call("GET", box.at("commands")).status == 401);

  add_page(box, "away", R"sh(printf 'HTTP/1.1 307 Moved\r\nLocation: ../../tokens\r\n\r\n')sh");
  CHECK(nobody.call("GET", path + "away").headers.at("location") == "../../tokens");
  const ApiReply with_token = maker.call("GET", path + "away");
  CHECK(with_token.headers.at("guest-location") == "../../tokens");
  CHECK_FALSE(with_token.headers.contains("location"));

  const std::string brief = maker.checked("POST", box.at("ports/80/links?ttl_seconds=1"))["path"].as_string();
  wait_until("the link has expired", [&] { return nobody.call("GET", brief + "head").status == 401; });
  box.home.checked({"token", "revoke", maker.checked("GET", "/v1/caller")["token_id"].as_string()});
  CHECK(nobody.call("GET", path + "head").status == 401);
  CHECK_THAT(box.home.server_log(), contains("followPortLink") && !contains(secret));
}

TEST_CASE("a port is reached by token or link, and neither side can slip anything past the server") {
  const Box box;
  start_guest_site(box);
  check_requests(box);
  check_bad_replies(box);
  check_websocket(box);
  check_links(box);
}

TEST_CASE("slow: in Chromium a guest's page runs, and has nothing of the server's origin") {
  const char* python = std::getenv("SPACE_TEST_PYTHON");
  const auto chromium = find_program("chromium");
  if (python == nullptr || !chromium) {
    WARN("SKIPPED: this needs chromium, and SPACE_TEST_PYTHON with playwright");
    return;
  }
  const Box box;
  start_guest_site(box);
  add_page(box, "page",
           R"sh(printf 'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nSet-Cookie: planted=1; Path=/\r\n\r\n<p>')sh");
  add_page(box, "data", R"sh(printf 'HTTP/1.1 200 OK\r\nContent-Type: text/javascript\r\n\r\n1')sh");
  const std::string url = box.api->checked("POST", box.at("ports/80/links"))["url"].as_string();

  const Json seen = Json::parse(run_checked(
      {.argv = {python, source_folder() / "tests/e2e/streams/open_page.py", *chromium, box.api->url()}}, 10min, url));

  CHECK(seen == Json::parse(R"({"origin": "null", "storage": "SecurityError", "cookie": "SecurityError",
      "worker": "SecurityError", "fetch": "1", "socket": "hi", "server_cookies": ""})"));
}

}  // namespace
}  // namespace space::test
