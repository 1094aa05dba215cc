#include "server/api/streams/proxy_headers.hpp"

#include <string>

#include "tests/kit/catch.hpp"

namespace space::test {
namespace {

using server::ProxyRoute;

const ProxyRoute& route() {
  static const ProxyRoute route{.port = 8000, .prefix = "/p", .target = "/docs/page?from=/x/"};
  return route;
}

std::string text_of(const http::HeaderList& headers) {
  std::string text;
  for (const auto& [name, value] : headers) text.append(name).append(": ").append(value).append("\n");
  return text;
}

TEST_CASE("the guest gets the rest of the target as it was spelt, unless that climbs out") {
  const auto rest = [](const char* target) { return server::split_target(target, 2).target; };
  CHECK(rest("/v1/p") == "/");
  CHECK(rest("/v1/p?a=/b/c") == "/?a=/b/c");
  CHECK(rest("/v1/p/a%2Fb//c/../d?x=../..") == "/a%2Fb//c/../d?x=../..");
  CHECK(server::split_target("/v1/p/a", 2).prefix == "/v1/p");
  for (const char* target : {"/v1/p/..", "/v1/p/a/../../b", "/v1/p/%2E%2e/b", "/v1/p/..%2fb", "/v1/p/..\\b"}) {
    CAPTURE(target);
    CHECK(error_of([&] { rest(target); }).code() == "bad_path");
  }
}

TEST_CASE("a port with a host of its own keeps its logins and cookies, and sets none for its neighbours") {
  const ProxyRoute own{.port = 8000, .target = "/", .own_host = "8000-a.sandboxes.test"};
  const http::HeaderList sent = {{"Host", "other.test"},
                                 {"Authorization", "Basic its-own"},
                                 {"X-Forwarded-For", "192.0.2.1"},
                                 {"E2B-Traffic-Access-Token", "secret"}};
  CHECK(text_of(server::headers_for_guest(sent, own)) ==
        "Host: 8000-a.sandboxes.test\nX-Forwarded-Proto: https\nAuthorization: Basic its-own\nConnection: close\n");

  const http::HeaderList replied = {{"Set-Cookie", "domain=1; Path=/"},
                                    {"set-cookie", "a=1; DOMAIN =sandboxes.test"},
                                    {"Clear-Site-Data", "\"cookies\""},
                                    {"X-Accel-Redirect", "/inner"},
                                    {"Location", "/login"}};
  CHECK(text_of(server::headers_for_client(replied, own)) == "Set-Cookie: domain=1; Path=/\nLocation: /login\n");
}

TEST_CASE("the guest gets no credential and no header of the client's connection") {
  const http::HeaderList sent = {{"Host", "space.example.com"},
                                 {"AUTHORIZATION", "Bearer secret"},
                                 {"Proxy-Authorization", "Basic secret"},
                                 {"Cookie", "session=secret"},
                                 {"Referer", "https://space.example.com/v1/port-links/secret/"},
                                 {"X-Forwarded-Access-Token", "secret"},
                                 {"X_Forwarded_For", "192.0.2.1"},
                                 {"Connection", "keep-alive, X-Hop"},
                                 {"X-Hop", "1"},
                                 {"Upgrade", "h2c"},
                                 {"Transfer-Encoding", "chunked"},
                                 {"Accept", "a"},
                                 {"Accept", "b"}};
  CHECK(text_of(server::headers_for_guest(sent, route())) ==
        "Host: localhost:8000\nAccept: a\nAccept: b\nConnection: close\n");
  CHECK(
      text_of(server::headers_for_guest({{"Connection", "keep-alive, Upgrade"}, {"Upgrade", "WebSocket"}}, route())) ==
      "Host: localhost:8000\nConnection: Upgrade\nUpgrade: websocket\n");
  CHECK(error_of([] { server::headers_for_guest({{"Service-Worker", "script"}}, route()); }).code() == "forbidden");
}

TEST_CASE("a guest's reply can change nothing of the server's origin, and cannot shed its sandbox") {
  const http::HeaderList replied = {{"Content-Type", "text/html"},
                                    {"set-cookie", "a=b"},
                                    {"Clear-Site-Data", "\"*\""},
                                    {"Service-Worker-Allowed", "/"},
                                    {"X-Accel-Redirect", "/private"},
                                    {"Cache-Control", "public"},
                                    {"Connection", "Content-Security-Policy"},
                                    {"Content-Length", "1"}};
  CHECK(text_of(server::headers_for_client(replied, route())) ==
        "Content-Type: text/html\n"
        "Content-Security-Policy: sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads "
        "allow-pointer-lock\nReferrer-Policy: no-referrer\nCache-Control: no-store\n");
}

TEST_CASE("a redirect stays below the port's prefix, or is not one that a client with a token follows") {
  const auto confined = [](const char* location) {
    return server::confine_location(location, route()).value_or("none");
  };
  CHECK(confined("/login?next=/..") == "/p/login?next=/..");
  CHECK(confined("other") == "/p/docs/other");
  CHECK(confined("../up") == "/p/docs/../up");
  CHECK(confined("?a=b:c") == "/p/docs/page?a=b:c");
  CHECK(confined("HTTP://LocalHost:8000") == "/p/");
  CHECK(confined("//127.0.0.1:8000/a") == "/p/a");
  for (const char* location : {"../../v1/tokens", "/%2e%2E/v1", "/a%2fb/../../v1", "/\\example.com", "/.\t./v1",
                               "https://space.example.com/v1", "//space.example.com/v1", "https:/v1", "https:v1",
                               "http://localhost:8001/", "http://localhost:8000@example.com/"}) {
    CAPTURE(location);
    CHECK(confined(location) == "none");
  }

  const http::HeaderList away = {{"Location", "https://example.com/"}};
  ProxyRoute linked = route();
  linked.by_link = true;
  CHECK(server::headers_for_client(away, route()).front().first == "Guest-Location");
  CHECK(server::headers_for_client(away, linked).front() == away.front());
}

}  // namespace
}  // namespace space::test
