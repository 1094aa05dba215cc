#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <future>

#include "support/base/fd.hpp"
#include "support/base/undo.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/http/fixture.hpp"

namespace space::test {
namespace {

// With small segments, the kernel keeps little of what is not read.
Fd connect_and_send(const http::Server& server, std::string_view bytes, bool small_segments = false) {
  Fd connection(check_errno(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  const int segment = small_segments ? 1000 : 0;
  check_errno(setsockopt(connection.get(), IPPROTO_TCP, TCP_MAXSEG, &segment, sizeof segment), "size segments");
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(server.port()), .sin_addr{htonl(INADDR_LOOPBACK)}};
  check_errno(connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  write_all(connection.get(), bytes);
  return connection;
}

std::string raw_reply(const http::Server& server, std::string_view request) {
  const Fd connection = connect_and_send(server, request);
  shutdown(connection.get(), SHUT_WR);
  return read_all(connection.get(), 1 << 20, "the reply");
}

void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void echo(http::Exchange& exchange) { exchange.reply(200, "text/plain", exchange.read_body(100)); }

TEST_CASE("a handler gets decoded parameters, the query and headers") {
  const Served served({{"GET", "/things/{name}", [](http::Exchange& exchange) {
                          exchange.reply(200,
                                         Json::array({exchange.parameter("name"), *exchange.query("q"),
                                                      *exchange.header("x-one"), exchange.query("z").has_value()}));
                        }}});
  const std::string odd = "a/b [\"é\"]+%&=?";

  const auto reply =
      served.client.send({.target = "/things/" + http::percent_encode(odd) + "?q=" + http::percent_encode(odd),
                          .headers = {{"X-One", "1"}}});

  CHECK(Json::parse(reply.body) == Json::array({odd, odd, "1", false}));
  CHECK(reply.headers.at("content-type") == "application/json");
}

TEST_CASE("an error crosses with its code, cause and remedy, under the status of its code") {
  const Served served({{"GET", "/{code}", [](http::Exchange& exchange) {
                          throw Error(exchange.parameter("code"), "the cause", "the remedy");
                        }}});
  const std::map<std::string, int> statuses = {{"bad_json", 400},  {"not_found", 404}, {"stale_goal", 409},
                                               {"too_large", 413}, {"timeout", 504},   {"store_full", 507},
                                               {"other", 500}};
  for (const auto& [code, status] : statuses) {
    const auto reply = served.client.send({.target = "/" + code});
    const Error error = error_of([&] { reply.checked(); });
    CHECK(reply.status == status);
    CHECK(std::vector{error.code(), error.cause(), error.remedy()} ==
          std::vector<std::string>{code, "the cause", "the remedy"});
  }
  CHECK(error_of([&] { served.client.send({.target = "/a/b"}).checked(); }).code() == "not_found");
  CHECK(served.client.send({.method = "DELETE", .target = "/a"}).status == 405);
  CHECK(error_of([] { http::Response{.status = 502, .body = "<html>"}.checked(); }).code() == "http_status");
}

TEST_CASE("a client that is still sending a refused body gets the refusal") {
  const Served served({{"POST", "/", echo}});

  CHECK(served.client.send({.method = "POST", .body = std::string(32 << 20, 'x')}).status == 413);
  CHECK(served.client.send({.method = "POST", .body = "small"}).body == "small");
}

TEST_CASE("a stream arrives as it is written, and one that breaks off is no whole reply") {
  std::stop_source seen;
  const Served served({{"GET", "/", [&](http::Exchange& exchange) {
                          exchange.begin_stream(200, "text/plain");
                          exchange.write("first");
                          Deadline(3min, seen.get_token()).pause(3min);
                          throw Error("broken", "on purpose");
                        }}});
  std::string received;
  const auto take = [&](std::string_view bytes) {
    received += bytes;
    seen.request_stop();
  };

  CHECK(error_of([&] { served.client.send({.on_body = take}); }).code() == "unreachable");
  CHECK(received == "first");
}

TEST_CASE("one connection carries pipelined and chunked requests") {
  const http::Server server({}, {{"POST", "/", echo}});

  const std::string replies =
      raw_reply(server,
                "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
                "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n");

  const std::string head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 3\r\n\r\n";
  const std::string expected = head + "one" + head + "two";
  CHECK(replies == expected);
}

TEST_CASE("malformed and oversized requests are refused") {
  const http::Server server({}, {{"POST", "/", echo}});
  const auto status = [&](const std::string& request) { return raw_reply(server, request).substr(9, 3); };
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  std::string many_headers;
  while (many_headers.size() < 100'000) many_headers += "A: b\r\n";

  CHECK(status("\x16\x03\x01 hello\r\n\r\n") == "400");
  CHECK(status("POST /%zz HTTP/1.1\r\n\r\n") == "400");
  CHECK(status("POST /?a=%00 HTTP/1.1\r\n\r\n") == "400");
  CHECK(status(chunked + "zz\r\n") == "400");
  for (const std::string framing :
       {"Transfer-Encoding: chunked, gzip", "Transfer-Encoding: chunked\r\nContent-Length: 5",
        "Content-Length: 5\r\nTransfer-Encoding: chunked", "Content-Length: 5\r\nContent-Length: 0"}) {
    INFO(framing);
    CHECK(status("POST / HTTP/1.1\r\n" + framing + "\r\n\r\n0\r\n\r\n") == "400");
  }
  CHECK(status("POST / HTTP/1.1\r\n" + many_headers + "\r\n") == "413");
  CHECK(status(chunked + "1;" + std::string(100'000, 'x')) == "413");
  CHECK(status(chunked + "c8\r\n" + std::string(200, 'x') + "\r\n0\r\n\r\n") == "413");
}

TEST_CASE("a client that stalls in its head or its body gets a 408, and one that reads nothing is dropped") {
  std::atomic<bool> dropped = false;
  const auto flood = [&](http::Exchange& exchange) {
    const Undo note([&] { dropped = true; });
    exchange.begin_stream(200, "text/plain");
    while (true) exchange.write(std::string(1 << 16, 'x'));
  };
  const http::Server server({.head_limit = 200ms, .body_limit = 200ms, .write_limit = 200ms},
                            {{"POST", "/", echo}, {"GET", "/", flood}});
  const auto status = [&](std::string_view request) {
    return read_all(connect_and_send(server, request).get(), 1 << 20, "the reply").substr(9, 3);
  };

  CHECK(status("POST / HT") == "408");
  CHECK(status("POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\na") == "408");
  CHECK(status("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n") == "408");
  const Fd deaf = connect_and_send(server, "GET / HTTP/1.1\r\n\r\n");
  wait_until("the handler ends", [&] { return dropped.load(); });
}

TEST_CASE("a handler can reply while another thread waits for a body that does not come") {
  const http::Server server({}, {{"POST", "/", [](http::Exchange& exchange) {
                                    auto body = std::async(std::launch::async, [&] { return exchange.read_body(9); });
                                    exchange.reply(200, "text/plain", "early");
                                    exchange.stop_reading();
                                    body.wait();
                                  }}});
  const Fd connection = connect_and_send(server, "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");

  CHECK_THAT(read_all(connection.get(), 1 << 20, "the reply"), contains("Connection: close\r\n\r\nearly"));
}

TEST_CASE("1,100 long polls starve no other call, and end with the server") {
  constexpr int kPolls = 1100;
  allow_many_descriptors();
  std::atomic<int> waiting = 0;
  const auto poll = [&](http::Exchange& exchange) {
    ++waiting;
    Deadline(10min, exchange.stop()).pause(10min);
    --waiting;
  };
  std::vector<Fd> pollers;
  pollers.reserve(kPolls);
  {
    const http::Server server({}, {{"GET", "/poll", poll}, hello_route()});
    for (int made = 0; made < kPolls; ++made) pollers.push_back(connect_and_send(server, "GET /poll HTTP/1.1\r\n\r\n"));
    wait_until("every poll waits", [&] { return waiting == kPolls; });

    CHECK(http::Client({.origin = origin_of(server, "http://127.0.0.1")}).send({.target = "/hello"}).body == "hello");
  }
  CHECK(waiting == 0);
}

TEST_CASE("of clients that ask and never read, the oldest make way, so that they cannot hold every worker") {
  constexpr int kClients = 600;
  allow_many_descriptors();
  const std::string page(8 << 20, 'x');
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  const auto send_page = [&](http::Exchange& exchange) {
    ++begun;
    const Undo note([&] { ++ended; });
    exchange.reply(200, "text/plain", page);
  };
  const http::Server server({.write_limit = 1h, .shutdown_grace = 0s}, {{"GET", "/", send_page}, hello_route()});
  std::vector<Fd> deaf(kClients);
  for (Fd& connection : deaf) connection = connect_and_send(server, "GET / HTTP/1.1\r\n\r\n", true);

  wait_until("512 are left", [&] { return begun == kClients && ended == kClients - 512; });
  CHECK(http::Client({.origin = origin_of(server, "http://127.0.0.1")}).send({.target = "/hello"}).body == "hello");
}

TEST_CASE("connections that never shake hands make way for a client that does") {
  allow_many_descriptors();
  const Served served({hello_route()});
  std::vector<Fd> silent(2100);
  for (Fd& connection : silent) connection = connect_and_send(served.server, "");

  CHECK(served.client.send({.target = "/hello"}).body == "hello");
  CHECK(read_all(silent.front().get(), 100, "the reply").empty());
}

}  // namespace
}  // namespace space::test
