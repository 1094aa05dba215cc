#include "agent/gateway/http2_peer.hpp"

#include <string>

#include "agent/inspection/http_reader.hpp"
#include "tests/kit/catch.hpp"

namespace space::gateway {
namespace {

using inspection::HttpField;
using inspection::HttpHead;

struct Tally final : Http2Peer::Listener {
  void on_head(StreamId /*stream*/, HttpHead& /*head*/) override { ++heads; }
  void on_oversized_head(StreamId /*stream*/) override { ++oversized; }
  void on_data(StreamId /*stream*/, std::string_view bytes) override { body += bytes; }
  void on_end(StreamId /*stream*/, std::vector<HttpField>& /*trailers*/) override {}
  void on_sent(StreamId /*stream*/) override {}
  void on_close(StreamId /*stream*/, Http2Error /*error*/) override {}
  void on_malformed(std::string_view /*fault*/) override {}
  void on_goaway() override {}

  int heads = 0;
  int oversized = 0;
  std::string body;
};

struct Ends {
  // With `count` equal fields, of which HPACK makes a byte each.
  StreamId ask(size_t count, size_t size, bool has_body = false) {
    HttpHead head{.method = "POST", .target = "/", .fields = {{"host", "good.test"}}, .has_body = has_body};
    head.fields.insert(head.fields.end(), count, {"a", std::string(size, 'b')});
    return client.send_request(head, false);
  }

  std::string sent() {
    std::string bytes;
    for (auto piece = client.next_output(); !piece.empty(); piece = client.next_output()) bytes += piece;
    return bytes;
  }

  // Gives the number of slices.
  int receive(std::string_view bytes) {
    int slices = 0;
    for (; !bytes.empty(); ++slices) REQUIRE(gateway.receive(bytes));
    return slices;
  }

  Tally ignored;
  Tally heard;
  size_t client_memory = 0;
  size_t memory = 0;
  Http2Peer client{Http2Peer::Facing::kServer, ignored, client_memory};
  Http2Peer gateway{Http2Peer::Facing::kGuest, heard, memory};
};

TEST_CASE("HTTP/2 takes a body in large slices, and the heads that follow it a few at a time") {
  Ends ends;
  const std::string body(60000, 'x');
  ends.client.send_data(ends.ask(0, 0, true), body);
  CHECK(ends.receive(ends.sent()) <= 16);
  CHECK(ends.heard.body == body);

  for (int count = 0; count < 90; ++count) ends.ask(50, 1000);
  const std::string bytes = ends.sent();
  for (std::string_view rest = bytes; !rest.empty();) {
    const int before = ends.heard.heads;
    REQUIRE(ends.gateway.receive(rest));
    CHECK(ends.heard.heads - before <= 10);
  }
  CHECK(ends.heard.heads == 91);
}

TEST_CASE("an unfinished HTTP/2 head counts as memory, and one of too many fields is refused") {
  Ends ends;
  ends.ask(900, 30);
  const std::string bytes = ends.sent();
  ends.receive(std::string_view(bytes).substr(0, bytes.size() - 1));
  const size_t unfinished = ends.memory;
  ends.receive(std::string_view(bytes).substr(bytes.size() - 1));
  CHECK(ends.heard.heads == 1);
  CHECK(unfinished > ends.memory + (900 * sizeof(HttpField)));

  ends.ask(inspection::kMaxHttpFields, 1);
  ends.receive(ends.sent());
  CHECK(ends.heard.oversized == 1);
}

}  // namespace
}  // namespace space::gateway
