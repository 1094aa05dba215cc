#include "support/http/link.hpp"

#include <array>
#include <atomic>
#include <optional>
#include <thread>

#include "support/http/call.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/http/fixture.hpp"

namespace space::test {
namespace {

http::Link link_to(const Served& served) {
  return http::Link({.origin = origin_of(served.server), .tls = served.trust.client, .idle_limit = 3min});
}

std::string read_to_end(const std::function<size_t(std::span<char>)>& read) {
  std::string bytes;
  std::array<char, 5000> buffer{};
  while (const size_t count = read(buffer)) bytes.append(buffer.data(), count);
  return bytes;
}

std::string read_to_end(http::Duplex& stream) {
  return read_to_end(std::bind_front(&http::Duplex::read_some, &stream));
}

// Gives its reply a byte at a time.
class Script final : public http::Duplex {
 public:
  explicit Script(std::string reply) : reply_(std::move(reply)) {}
  size_t read_some(std::span<char> buffer) override {
    return at_ < reply_.size() ? reply_.copy(buffer.data(), 1, at_++) : 0;
  }
  void write(std::string_view bytes) override { written += bytes; }
  void end_writing() override {}
  void close() override {}

  std::string written;

 private:
  std::string reply_;
  size_t at_ = 0;
};

std::string body_of(const std::string& reply, const std::string& method = "GET") try {
  Script peer(reply);
  http::Call call(peer, {.method = method});
  call.end_body();
  call.read_head();
  return read_to_end(std::bind_front(&http::Call::read_some, &call));
} catch (const Error& error) {
  return error.code();
}

TEST_CASE("a call reads replies of every framing, and refuses what is cut short or not HTTP") {
  const std::string ok = "HTTP/1.1 200 OK\r\n";
  CHECK(body_of(ok + "Content-Length: 2\r\n\r\nhi") == "hi");
  CHECK(body_of(ok + "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n") == "hi");
  CHECK(body_of("HTTP/1.0 200 OK\r\n\r\nhi") == "hi");
  CHECK(body_of("HTTP/1.1 100 Continue\r\n\r\n" + ok + "Content-Length: 2\r\n\r\nhi") == "hi");
  CHECK(body_of(ok + "Content-Length: 2\r\n\r\n", "HEAD").empty());
  CHECK(body_of(ok + "Content-Length: 3\r\n\r\nhi") == "unreachable");
  CHECK(body_of("") == "unreachable");
  CHECK(body_of("SSH-2.0-OpenSSH\r\n\r\n") == "bad_reply");

  Script peer("");
  CHECK(error_of([&] { const http::Call call(peer, {.target = "/a\r\nB: c"}); }).code() == "bad_request");
  CHECK(error_of([&] { const http::Call call(peer, {.headers = {{"A", "b\r\nC: d"}}}); }).code() == "bad_request");
}

TEST_CASE("a link checks the server's certificate, and shows its own") {
  const Served served({hello_route()});
  const auto hello = [&](const std::string& start, const http::Tls& tls) -> std::string {
    try {
      return http::Link({.origin = origin_of(served.server, start), .tls = tls}).send({.target = "/hello"}).body;
    } catch (const Error& error) {
      return error.code();
    }
  };
  http::Tls distrustful = served.trust.client;
  distrustful.ca = Trust().authority.certificate;

  CHECK(hello("https://127.0.0.1", served.trust.client) == "hello");
  CHECK(hello("https://localhost", served.trust.client) == "unreachable");
  CHECK(hello("https://127.0.0.1", distrustful) == "unreachable");
  CHECK(hello("https://127.0.0.1", {.ca = served.trust.client.ca}) == "unreachable");
  CHECK(hello("ftp://127.0.0.1", {}) == "bad_url");
}

TEST_CASE("a link sends again on a new connection once its server has restarted") {
  std::optional<http::Server> server(std::in_place, http::ServerOptions(), std::vector{hello_route()});
  const uint16_t port = server->port();
  const http::Link link({.origin = origin_of(*server, "http://127.0.0.1")});
  CHECK(link.send({.target = "/hello"}).body == "hello");

  server.reset();
  server.emplace(http::ServerOptions{.port = port}, std::vector{hello_route()});
  CHECK(link.send({.target = "/hello"}).body == "hello");

  server.reset();
  CHECK(error_of([&] { link.send({.target = "/hello"}); }).code() == "unreachable");
}

TEST_CASE("a stop ends a link's call, and the handler hears that its client has gone") {
  std::atomic<bool> heard = false;
  const Served served({{"GET", "/", [&](http::Exchange& exchange) {
                          exchange.begin_stream(200, "text/plain");
                          exchange.write("first");
                          Deadline(10min, exchange.abandoned()).pause(10min);
                          heard = true;
                        }}});
  std::stop_source stop;
  const http::Request request{.on_body = [&](std::string_view) { stop.request_stop(); }, .stop = stop.get_token()};

  CHECK(error_of([&] { link_to(served).send(request); }).code() == "cancelled");
  wait_until("the handler ends", [&] { return heard.load(); });
}

TEST_CASE("a link streams a body, and stops when it is refused") {
  const Served served({{"PUT", "/{limit}", [](http::Exchange& exchange) {
                          exchange.reply(200, exchange.read_body(std::stoul(exchange.parameter("limit"))).size());
                        }}});
  const http::Link link = link_to(served);
  size_t left = 3'000'000;
  const auto some = [&](std::span<char> buffer) {
    return std::exchange(left, left - std::min(left, buffer.size())) - left;
  };
  const auto endless = [](std::span<char> buffer) { return buffer.size(); };
  const auto failing = [](std::span<char>) -> size_t { throw Error("mine", "on purpose"); };

  CHECK(link.send({.method = "PUT", .target = "/3000000"}, some).body == "3000000");
  CHECK(link.send({.method = "PUT", .target = "/10"}, endless).status == 413);
  CHECK(error_of([&] { link.send({.method = "PUT", .target = "/10"}, failing); }).code() == "mine");
}

TEST_CASE("an upgraded connection carries bytes both ways at once through a splice, and each way ends by itself") {
  const Served echo({{"GET", "/", [](http::Exchange& exchange) {
                        http::Duplex& client = exchange.take_over("tcp");
                        std::array<char, 5000> buffer{};
                        while (const size_t count = client.read_some(buffer)) client.write({buffer.data(), count});
                        client.write("the end");
                      }}});
  const Served relay({{"GET", "/", [&](http::Exchange& exchange) {
                         const auto onward = link_to(echo).upgrade({});
                         http::splice(exchange.take_over("tcp"), *onward, exchange.stop());
                       }}});
  const std::string bytes(8 << 20, 'x');

  const auto stream = link_to(relay).upgrade({});
  const std::jthread writer([&] {
    stream->write(bytes);
    stream->end_writing();
  });

  const bool is_whole = read_to_end(*stream) == bytes + "the end";
  CHECK(is_whole);
  CHECK(error_of([&] { link_to(relay).upgrade({.target = "/other"}); }).code() == "not_found");
}

TEST_CASE("a route takes any method and the rest of a path, and replies with its own headers and length") {
  const Served served({{"*", "/to/{rest*}", [](http::Exchange& exchange) {
                          const std::string text = std::string(exchange.method()) + " " + exchange.parameter("rest");
                          exchange.add_header("X-Twice", "a");
                          exchange.add_header("X-Twice", "b");
                          exchange.begin_stream(200, "text/plain", text.size() + exchange.queries().size());
                          exchange.write(text);
                        }}});
  const http::Link link = link_to(served);

  CHECK(link.send({.method = "PATCH", .target = "/to/a/b%20c/%zz"}).body == "PATCH a/b c/%zz");
  CHECK(link.send({.target = "/to"}).body == "GET ");
  CHECK(link.send({.method = "HEAD", .target = "/to/a"}).headers.at("content-length") == "6");
  CHECK(link.send({.target = "/to/"}).headers.at("x-twice") == "a, b");
  CHECK(error_of([&] { link.send({.target = "/to/a?one-byte-short"}); }).code() == "unreachable");
}

}  // namespace
}  // namespace space::test
