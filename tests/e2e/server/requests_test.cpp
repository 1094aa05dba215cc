#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "support/http/socket.hpp"
#include "tests/e2e/server/fixtures.hpp"

namespace space::test {
namespace {

// A client that sends some bytes, and then no more.
class Stalled {
 public:
  Stalled(const Api& api, const std::string& bytes) {
    Fd fd(check_errno(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
    const auto port = static_cast<uint16_t>(parse_integer(split(api.url(), ':').back()).value());
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr{htonl(INADDR_LOOPBACK)}};
    check_errno(connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    const http::TlsContext tls({.ca = read_file(api.ca())}, http::Side::kClient);
    socket_ = std::make_unique<http::Socket>(std::move(fd), http::Side::kClient, &tls, "127.0.0.1");
    socket_->handshake(3min);
    socket_->write(bytes, 3min);
  }

  void go_on(const std::string& bytes) const { socket_->write(bytes, 3min); }

  std::string reply() const {
    std::array<char, 4096> buffer{};
    return {buffer.data(), socket_->read_some(buffer, 3min).value_or(0)};
  }

 private:
  std::unique_ptr<http::Socket> socket_;
};

TEST_CASE("bad requests get a 4xx in the one shape, and the server serves on") {
  const Served served;
  const auto post = [&](std::string body) {
    return served.admin.send({.method = "POST", .target = "/v1/tokens", .body = std::move(body)});
  };
  const auto get = [&](const std::string& target) { return verdict(served.admin.call("GET", target)); };

  CHECK(verdict(post(R"({"role": )")) == "400 bad_json");
  CHECK(verdict(post(std::string(10'000, '['))) == "400 bad_json");
  CHECK(verdict(post(Json(Json::Array(70'000, 0)).dump())) == "413 too_large");
  CHECK(verdict(post("{\"role\": \"\xff\"}")) == "400 bad_json");
  CHECK(verdict(post(R"({"role": "read", "role": "admin"})")) == "400 bad_json");
  CHECK(verdict(post("")) == "400 bad_request");
  CHECK(verdict(post("[]")) == "400 bad_request");
  CHECK(verdict(post(R"({"role": "run", "name": "a\u0000b"})")) == "400 bad_request");
  CHECK(verdict(post(R"({"role": "run", "ttl_seconds": 1e400})")) == "400 bad_json");
  CHECK(verdict(post(std::string(8 << 20, ' '))) == "413 too_large");
  CHECK(verdict(post("\xEF\xBB\xBF{\"role\": \"run\"}\r\n")) == "201");
  CHECK(get("/v1/tokens?limit=0") == "400 bad_request");
  CHECK(get("/v1/tokens?limit=1&limit=2") == "400 bad_request");
  CHECK(get("/v1/tokens?limt=1") == "400 bad_request");
  CHECK(get("/v1/tokens?cursor=%ff") == "400 bad_request");
  CHECK(get("/v1/operations/%00") == "400 bad_request");
  CHECK(get("/v1/operations/%c0%af") == "400 bad_request");
  CHECK(get("/v1/operations/'%3B--") == "404 not_found");
  CHECK(get("/v1/../../etc/passwd") == "404 not_found");
  CHECK(verdict(served.admin.call("GET", "/healthz", {}, {{"X-Long", std::string(100'000, 'x')}})) == "413 too_large");
  CHECK(served.admin.call("PUT", "/v1/tokens").headers.at("allow") == "POST, GET");
  CHECK_THAT(Stalled(served.admin, "not HTTP\r\n\r\n").reply(), contains(" 400 ") && contains("request_id"));

  const ApiReply reply = post(R"({"role": "run", "ttl": 5})");
  CHECK(reply.json()["error"] == Json::object({{"code", "bad_request"},
                                               {"cause", "body.ttl is not a known key"},
                                               {"remedy", "the keys are fleets, name, pools, role, ttl_seconds"},
                                               {"retryable", false},
                                               {"request_id", reply.headers.at("x-request-id")}}));
}

TEST_CASE("slow: clients that stall get a 408, and hold up no other") {
  const Served served;
  const std::string start = "POST /v1/tokens HTTP/1.1\r\nAuthorization: Bearer " + served.admin.token() + "\r\n";
  std::vector<Stalled> stalled;
  for (int pair = 0; pair < 40; ++pair) {
    stalled.emplace_back(served.admin, start);
    stalled.emplace_back(served.admin, start + "Content-Length: 20\r\n\r\n{");
  }

  CHECK(verdict(ask_for_token(served.admin, {})) == "201");
  for (const Stalled& client : stalled) CHECK_THAT(client.reply(), contains(" 408 ") && contains("request_timeout"));
}

TEST_CASE("a request whose token is revoked while its body comes is refused") {
  const Served served;
  const Api late = served.with_new_token(R"({"role": "run", "name": "late"})");
  const std::string body = R"({"fleet": "test", "pool": "p"})";
  const Stalled client(late, fmt::format("POST /v1/sandboxes HTTP/1.1\r\nAuthorization: Bearer {}\r\n"
                                         "Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
                                         late.token(), body.size()));
  REQUIRE_THAT(client.reply(), contains(" 100 "));

  served.sql("UPDATE space.tokens SET revoked_at = now() WHERE name = 'late'");
  client.go_on(body);

  CHECK_THAT(client.reply(), contains(" 401 "));
}

TEST_CASE("a token that stalls all the plans it may leaves turns for others") {
  const Served served;
  const Api greedy = served.with_new_token(R"({"role": "plan"})");
  std::vector<Stalled> stalled;
  stalled.reserve(8);
  for (int count = 0; count < 8; ++count) {
    stalled.emplace_back(greedy, "POST /v1/fleets/test/plan HTTP/1.1\r\nAuthorization: Bearer " + greedy.token() +
                                     "\r\nTransfer-Encoding: chunked\r\n\r\n");
  }
  wait_until("all have come", [&] {
    return served.admin.call("GET", "/metrics").body.find("streams{operation=\"planFleet\"} 8") != std::string::npos;
  });

  CHECK(verdict(served.admin.call("GET", "/v1/fleets")) == "200");
}

TEST_CASE("the log is JSON with each request's id and no secret, and the metrics count by operation") {
  const Served served;
  const ApiReply made = ask_for_token(served.admin, {});
  served.admin.call("GET", "/v1/tokens?cursor=private-words");
  served.admin.call("GET", "/private-words");
  served.admin.call("DELETE", "/v1/tokens/" + served.admin.token());
  served.admin.call("POST", "/v1/sandboxes", Json::object({{"fleet", "none"}, {"pool", "p"}}),
                    {{"Idempotency-Key", "private-words"}});
  served.with_token("private-words").call("GET", "/v1/caller");
  const Api nobody = served.with_token("");
  wait_until("all are logged", [&] {
    const std::string log = served.home.server_log();
    return std::ranges::all_of(std::array{"createToken", "listTokens", "revokeToken", "createSandbox", "getCaller"},
                               [&](const char* operation) { return log.find(operation) != std::string::npos; });
  });

  const std::string log = served.home.server_log();
  Json entry;
  for (const std::string_view line : split(trim(log), '\n')) {
    if (Json::parse(line)["request_id"] == Json(made.headers.at("x-request-id"))) entry = Json::parse(line);
  }
  CHECK(entry["operation"] == Json("createToken"));
  CHECK(entry["status"] == Json(201));
  CHECK(entry["level"] == Json("info"));
  CHECK(entry["token_id"] == made.json()["created_by"]);
  CHECK_THAT(log, contains(R"("code":"pool_not_found")"));
  CHECK_THAT(log, !contains("private-words") && !contains(served.admin.token()) &&
                      !contains(made.json()["secret"].as_string()));
  CHECK_THAT(nobody.call("GET", "/metrics").body,
             contains("space_http_requests_total{operation=\"getCaller\",status=\"401\"} 1\n") &&
                 contains("space_http_request_duration_seconds_count{operation=\"createToken\"} 1\n"));
  CHECK(verdict(served.with_token("wrong").call("GET", "/metrics")) == "401 unauthorized");
}

}  // namespace
}  // namespace space::test
