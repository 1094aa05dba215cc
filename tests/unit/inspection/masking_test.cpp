#include <fmt/core.h>
#include <zstd.h>

#include <random>

#include "agent/inspection/body_masks.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"
#include "tests/kit/catch.hpp"
#include "tests/unit/inspection/fixture.hpp"

namespace space::inspection {
namespace {

using namespace std::string_literals;
using test::contains;

// long_text(token()), as libbrotlienc packs it.
constexpr std::string_view kBrotliText = "W6tfgV8Gz5EOsB/AVV0afRYEPLoKKEpA9zZlYmvgX14ob5Yh3L1KQFINmrUG";
constexpr unsigned kSplits = 24;

std::string long_text(const std::string& last) {
  std::string text;
  for (int count = 0; count < 30000; ++count) text += "ab ";
  return text + last + " end";
}

wire::Terms with_value(const std::string& value) { return terms_of({with_credential(rule_for("good.test"))}, value); }
HttpHead coded(const std::string& coding) { return response_of(200, {{"Content-Encoding", coding}}); }

std::string zstd_of(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

Exchange answered(TestVm& vm, HttpHead response = response_of(200), HttpHead request = request_of("GET /")) {
  Exchange exchange = vm.open(request);
  REQUIRE_FALSE(exchange.rewrite_response_head(response));
  return exchange;
}

Exchange websocket(TestVm& vm) {
  return answered(vm, response_of(101, {{"Upgrade", "websocket"}}), request_of("GET /", {{"Upgrade", "websocket"}}));
}

std::string big_endian(size_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

std::string message(char flags, const std::string& body) { return flags + big_endian(body.size(), 4) + body; }

std::string frame(int first, const std::string& payload) {
  const size_t size = payload.size();
  const std::string length = size < 126 ? big_endian(size, 1) : big_endian(126, 1) + big_endian(size, 2);
  return static_cast<char>(first) + (size > 65535 ? big_endian(127, 1) + big_endian(size, 8) : length) + payload;
}

TEST_CASE("a secret is masked in the status line, the headers and the trailers") {
  TestVm vm;
  HttpHead request = request_of("GET /");
  Exchange exchange = vm.open(request);
  HttpHead hints = response_of(103, {{"Link", token()}});
  HttpHead response =
      response_of(401, {{"Location", "/?t=" + token()}, {to_lower(token()), "1"}, {"Content-Length", "0"}});
  response.reason = "Bad " + token();
  CHECK_FALSE(exchange.rewrite_response_head(hints));
  CHECK_FALSE(exchange.rewrite_response_head(response));
  CHECK(*hints.find("link") == masked_token());
  CHECK(
      response.text() ==
      fmt::format("HTTP/1.1 401 Bad {0}\r\nLocation: /?t={0}\r\n{0}: 1\r\nContent-Length: 0\r\n\r\n", masked_token()));
  std::vector<HttpField> trailers{{"grpc-message", "bad%20" + token()}};
  std::string rest;
  CHECK(exchange.end_response(trailers, rest));
  CHECK(trailers[0].value == "bad%20" + masked_token());
}

TEST_CASE("every response of a credential's host is masked, and no other host's is touched") {
  TestVm vm(terms_of({with_credential(rule_for("good.test", {}, "/api/**")), rule_for("*")}));
  CHECK(vm.receive(token()) == masked_token());
  HttpHead request = request_of("GET /", {{"host", "other.test"}, {"Accept-Encoding", "br"}, {"Range", "bytes=1-2"}});
  CHECK_FALSE(vm.open(request).masks());
  CHECK(request.text() == "GET / HTTP/1.1\r\nHost: other.test\r\nAccept-Encoding: br\r\nRange: bytes=1-2\r\n\r\n");
}

TEST_CASE("a secret is masked in each spelling that a site would give it, however the stream is cut") {
  const std::string secret = "p/s+w \"<\\&%41\u00e9\U0001F511";
  TestVm vm(with_value(secret));
  for (const std::string& spelling :
       {secret, "p%2Fs%2Bw%20%22%3C%5C%26%2541%C3%A9%F0%9F%94%91"s, "p/s%2bw+%22%3c%5c%26%2541%c3%a9%f0%9f%94%91"s,
        "p%252Fs%252Bw%2520%2522%253C%255C%2526%252541%25C3%25A9%25F0%259F%2594%2591"s,
        R"(p\/s\u002Bw \"\u003c\\\u0026%41\u00e9\ud83d\udd11)"s, R"(p/s+w "<\\&%41\xc3\xa9\xf0\x9f\x94\x91)"s,
        R"(p/s+w \"<\\&%41\u00c3\u00a9\u00f0\u009f\u0094\u0091)"s,
        R"(p&#x2F;s&#43;w &quot;&lt;\&amp;%41&#233;&#x1F511;)"s, to_hex(secret)}) {
    INFO(spelling);
    const std::string expected = "[" + std::string(spelling.size(), '*') + "]";
    for (unsigned seed = 0; seed <= kSplits; ++seed) {
      CHECK(vm.receive("[" + spelling + "]", response_of(200), seed) == expected);
    }
  }
}

TEST_CASE("no bit of a secret is left in base64, at any alignment") {
  for (const std::string before : {"", "a", "ab", "Bearer ", "git:"}) {
    for (const std::string after : {"", "x", "xy"}) {
      std::vector<std::string> seen;
      for (const std::string& secret : {token() + "?", "\u00e9>>>???~~~ZZZZZZZZZZZZZ0"s}) {
        REQUIRE(secret.size() == 25);
        seen.push_back(TestVm(with_value(secret)).receive(crypto::to_base64(join({before, secret, after}, ""))));
      }
      CHECK(seen[0] == seen[1]);
    }
  }
  CHECK_THAT(TestVm(with_value(">>>???"
                               ">>>???"))
                 .receive("Pj4-Pz8_Pj4-Pz8_ Pj4%2BPz8%2FPj4%2BPz8%2F"),
             !contains("P"));
}

TEST_CASE("a random text is masked alike in one piece and in many") {
  std::mt19937 random(Catch::rngSeed());
  INFO("seed " << Catch::rngSeed());
  TestVm vm;
  const std::vector<std::string> parts{token(),
                                       token().substr(0, 9),
                                       "\\",
                                       "\\\\",
                                       "%",
                                       "&#",
                                       "\\u0074" + token().substr(1),
                                       "%74" + token().substr(1),
                                       crypto::to_base64("x" + token()),
                                       std::string(333, 'a')};
  for (unsigned round = 1; round <= 60; ++round) {
    std::string text;
    while (text.size() < 6000) text += random() % 200 == 0 ? "\n" : parts[random() % parts.size()];
    const std::string whole = vm.receive(text + "\n");
    REQUIRE(whole.size() == text.size() + 1);
    REQUIRE_THAT(whole, !contains(token()));
    REQUIRE(vm.receive(text + "\n", response_of(200), round) == whole);
  }
}

TEST_CASE("an event passes at once, and what is held back does not show whether a guess was right") {
  TestVm vm;
  Exchange exchange = answered(vm);
  CHECK(feed(exchange, "data: " + token() + "\n\n") == "data: " + masked_token() + "\n\n");
  for (const std::string guess : {"tok_9fQ2", "tok_zzzz", "aaaaaaaa"}) {
    CHECK(feed(exchange, "data: " + guess) == "data: ");
    CHECK(feed(exchange, "\n") == guess + "\n");
  }
  CHECK(feed(exchange, std::string(100000, 'a')).size() > 90000);
}

TEST_CASE("a value stays masked after it is replaced or revoked, and a new one is masked in an open stream") {
  TestVm vm;
  Exchange open = answered(vm);
  vm.inspector.set_terms(with_value("second-value"));
  CHECK(feed(open, token() + " second-value\n") == masked_token() + " ************\n");
  vm.inspector.set_terms(terms_of({rule_for("good.test")}, ""));
  CHECK(vm.receive(token() + " second-value") == masked_token() + " ************");
}

TEST_CASE("a compressed response reaches the guest plain and masked") {
  TestVm vm;
  const std::string text = long_text(token());
  const std::string front = text.substr(0, text.size() - 10);
  const std::string back = text.substr(front.size());
  const std::vector<std::pair<std::string, std::string>> bodies{{"gzip", deflated(text)},
                                                                {"X-GZIP", deflated(front) + deflated(back)},
                                                                {"deflate", deflated(text, 15)},
                                                                {"deflate", deflated(text, -15)},
                                                                {"br", crypto::from_base64(kBrotliText)},
                                                                {"zstd", zstd_of(front) + zstd_of(back)}};
  for (const auto& [coding, body] : bodies) {
    INFO(coding);
    for (const unsigned seed : {0, 3, 12}) CHECK((vm.receive(body, coded(coding), seed) == long_text(masked_token())));
    CHECK(vm.receive(body.substr(0, body.size() - 1), coded(coding)).ends_with("<broken>"));
    CHECK(vm.receive(body + "\xff\xff\xff\xff\xff", coded(coding)).ends_with("<broken>"));
    CHECK(vm.receive("", coded(coding)).empty());
  }
  HttpHead request = request_of("GET /", {{"Accept-Encoding", "gzip, dcb"}});
  HttpHead response = response_of(200, {{"Content-Encoding", "gzip"}, {"Content-Length", "9"}});
  CHECK_FALSE(vm.open(request).rewrite_response_head(response));
  CHECK(request.values("accept-encoding") == std::vector<std::string_view>{"identity"});
  CHECK(response.fields.empty());
}

TEST_CASE("an encoding that cannot be read is refused") {
  TestVm vm;
  for (const HttpHead& response :
       {coded("compress"), coded("gzip, gzip"),
        response_of(200, {{"Content-Encoding", "identity"}, {"Content-Encoding", "gzip"}})}) {
    CHECK_THAT(vm.receive(token(), response), contains("502 ") && contains("Content-Encoding"));
  }
  CHECK(vm.receive(token(), coded("gzip")) == "<broken>");
}

TEST_CASE("a bomb is unpacked a step at a time, and cut off") {
  TestVm vm;
  const std::string bomb = zstd_of(std::string(32 << 20, '\0'));
  std::string_view input = bomb;
  Exchange exchange = answered(vm, coded("zstd"));
  size_t total = 0;
  Exchange::Flow flow = Exchange::Flow::kHasMore;
  while (flow == Exchange::Flow::kHasMore) {
    std::string output;
    flow = exchange.rewrite_response_body(input, output);
    REQUIRE(output.size() <= 2 * kDecoderStep);
    total += output.size();
  }
  CHECK(flow == Exchange::Flow::kBroken);
  CHECK(total < 10 << 20);
}

TEST_CASE("the decoders of one VM have a limit on their memory") {
  TestVm vm;
  std::vector<Exchange> open;
  while (open.size() < MemoryBudget::kBytes / memory_for(Coding::kBrotli)) open.push_back(answered(vm, coded("br")));
  CHECK_THAT(vm.receive("", coded("br")), contains("too many"));
  CHECK(vm.receive(deflated("small"), coded("gzip")) == "small");
  open.pop_back();
  CHECK(vm.receive("", coded("br")).empty());
}

// As a server that honours ranges gives it, through the gateway: the status, Content-Range and the body.
std::string fetch_range(TestVm& vm, const std::string& file, const std::string& range) {
  HttpHead request = request_of("GET /", {{"Range", "bytes=" + range}});
  Exchange exchange = vm.open(request);
  const auto sides = split(std::string_view(*request.find("range")).substr(6), '-');
  const auto size = static_cast<int64_t>(file.size());
  const int64_t first =
      sides[0].empty() ? std::max<int64_t>(size - *parse_integer(sides[1]), 0) : *parse_integer(sides[0]);
  const int64_t last = sides[0].empty() ? size - 1 : std::min(parse_integer(sides[1]).value_or(size), size - 1);
  HttpHead response = response_of(206, {{"Content-Range", fmt::format("bytes {}-{}/{}", first, last, size)}});
  REQUIRE_FALSE(exchange.rewrite_response_head(response));
  const std::string body = response.has_body ? feed_all(exchange, file.substr(first, last - first + 1), 7) : "";
  CHECK(response.content_length() == static_cast<int64_t>(body.size()));
  return fmt::format("{} {} {}", response.status, *response.find("content-range"), body);
}

TEST_CASE("ranges work, and a secret cannot be fetched in slices") {
  TestVm vm;
  const std::string file = "start" + std::string(4995, '.') + token() + std::string(4973, '.') + "end";
  for (size_t at = 5000; at < 5000 + token().size(); ++at) {
    CHECK(fetch_range(vm, file, fmt::format("{0}-{0}", at)) == fmt::format("206 bytes {0}-{0}/10000 *", at));
  }
  CHECK(fetch_range(vm, file, "0-4") == "206 bytes 0-4/10000 start");
  CHECK(fetch_range(vm, file, "9997-") == "206 bytes 9997-9999/10000 end");
  CHECK(fetch_range(vm, file, "9997-20000") == "206 bytes 9997-9999/10000 end");
  CHECK(fetch_range(vm, file, "-3") == "206 bytes 9997-9999/10000 end");
  CHECK(fetch_range(vm, file, "10000-") == "416 bytes */10000 ");
  for (const char* range : {"bytes=0-1,2-3", "bytes=5-4", "bytes=-0", "items=0-1", "bytes=0-9223372036854775807"}) {
    CHECK_THAT(vm.send(request_of("GET /", {{"Range", range}})), !contains("Range"));
  }
}

TEST_CASE("a part that comes without its margins is refused") {
  TestVm vm;
  const HttpHead slice = response_of(206, {{"Content-Range", "bytes 5000-5001/10000"}});
  CHECK(vm.receive("to", slice).starts_with("502 "));
  HttpHead compressed = response_of(206, {{"Content-Range", "bytes 0-9999/10000"}, {"Content-Encoding", "gzip"}});
  for (HttpHead response : {slice, compressed}) {
    HttpHead request = request_of("GET /", {{"Range", "bytes=5000-5001"}});
    CHECK(vm.open(request).rewrite_response_head(response));
  }
}

TEST_CASE("gRPC messages keep their lengths, and each passes as soon as it is whole") {
  TestVm vm;
  const HttpHead grpc = response_of(200, {{"content-type", "application/grpc+proto"}, {"grpc-encoding", "gzip"}});
  const std::string sent = message(0, "\x0a\x18" + token()) + message(0, "") + message(1, deflated("a " + token()));
  const std::string masked =
      message(0, "\x0a\x18" + masked_token()) + message(0, "") + message(0, "a " + masked_token());
  for (unsigned seed = 0; seed <= kSplits; ++seed) CHECK(vm.receive(sent, grpc, seed) == masked);
  Exchange exchange = answered(vm, grpc);
  CHECK(feed(exchange, message(0, "word")) == message(0, "word"));

  CHECK(vm.receive(message(1, deflated(std::string(kMaxCompressedMessage + 1, 'a'))), grpc) == "<broken>");
  CHECK(vm.receive(token(), grpc) == "<broken>");
  CHECK(vm.receive(message(1, token()), response_of(200, {{"content-type", "application/grpc"},
                                                          {"grpc-encoding", "snappy"}})) == "<broken>");
}

TEST_CASE("a WebSocket's messages are masked, across their frames too") {
  TestVm vm;
  const auto frames = [](const std::string& word) {
    return frame(0x81, word) + frame(0x82, "") + frame(0x89, word) + frame(0x81, std::string(300, 'a') + word) +
           frame(0x82, long_text(word));
  };
  for (const unsigned seed : {0, 2, 5, 11}) {
    Exchange exchange = websocket(vm);
    CHECK((feed_all(exchange, frames(token()), seed) == frames(masked_token())));
  }
  Exchange exchange = websocket(vm);
  CHECK(feed(exchange, frame(0x01, "a " + token().substr(0, 5))) == frame(0x01, "a "));
  CHECK(feed(exchange, frame(0x89, "ping") + frame(0x00, token().substr(5, 5))) == frame(0x89, "ping"));
  CHECK(feed(exchange, frame(0x80, token().substr(10))) == frame(0x80, masked_token()));
  CHECK(feed(exchange, frame(0x01, token().substr(0, 5)) + frame(0x80, token().substr(5))) ==
        frame(0x81, masked_token()));
}

TEST_CASE("a WebSocket is cut off where a secret runs across the edge of a frame") {
  TestVm vm;
  const std::string starts_in_length = GENERATE("\x81"s, "\x01"s, "\x89"s, "\x81\x7e\x01"s, frame(0x01, "a") + '\x80');
  const std::string sent = starts_in_length + token() + std::string(200, ' ');
  for (const size_t step : {1, 7, 1000}) {
    Exchange exchange = websocket(vm);
    std::string received;
    for (size_t at = 0; at < sent.size() && !received.ends_with("<broken>"); at += step) {
      received += feed(exchange, sent.substr(at, step));
    }
    CHECK_THAT(received, contains("<broken>") && !contains(token().substr(1, 4)));
  }
  Exchange exchange = websocket(vm);
  CHECK_THAT(feed(exchange, "\x81\x10" + token()), contains("<broken>") && !contains(token().substr(0, 4)));
}

TEST_CASE("a WebSocket to a credential's host is never compressed") {
  TestVm vm;
  const std::vector<HttpField> fields{{"Upgrade", "websocket"}, {"Sec-WebSocket-Extensions", "permessage-deflate"}};
  HttpHead request = request_of("GET /", fields);
  HttpHead response = response_of(101, fields);
  CHECK(vm.open(request).rewrite_response_head(response));
  CHECK_THAT(request.text(), contains("Upgrade: websocket") && !contains("deflate"));
  for (const std::string& bytes : {frame(0xC1, "packed"), "\x81\x81keys!"s, frame(0x80, "stray")}) {
    Exchange exchange = websocket(vm);
    CHECK(feed(exchange, bytes) == "<broken>");
  }
}

}  // namespace
}  // namespace space::inspection
