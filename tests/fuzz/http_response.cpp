#include <zlib.h>

#include <optional>
#include <string>
#include <vector>

#include "agent/inspection/http_reader.hpp"
#include "tests/fuzz/terms.hpp"

// A guest can make a server echo what it likes. An input is a byte for the size of each read, a byte for whether we
// compress the body, and a response in which each "~" stands for the secret.
namespace space::fuzz {
namespace {

using inspection::Exchange;
using inspection::HttpHead;
using inspection::HttpReader;

constexpr size_t kMostOutput = 1 << 20;

std::string with_secret(std::string_view input) {
  std::string bytes;
  for (const char byte : input) bytes += byte == '~' ? kSecret : std::string_view(&byte, 1);
  return bytes;
}

std::string deflated(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size(),
            Z_BEST_SPEED);
  packed.resize(size);
  return packed;
}

std::string read_body(HttpReader& reader, std::string_view input) {
  std::string body;
  while (true) {
    std::string_view piece;
    const HttpReader::Progress progress = reader.read_body(input, piece);
    body += piece;
    if (progress != HttpReader::Progress::kNeedsMore || piece.empty()) return body;
  }
}

// All that the guest gets after the head.
std::string rewritten(Exchange& exchange, std::string_view body, size_t step,
                      std::vector<inspection::HttpField>& trailers) {
  std::string output;
  while (!body.empty()) {
    std::string_view piece = take_piece(body, step);
    for (auto flow = Exchange::Flow::kHasMore; flow == Exchange::Flow::kHasMore;) {
      flow = exchange.rewrite_response_body(piece, output);
      if (flow == Exchange::Flow::kBroken || output.size() > kMostOutput) return output;
    }
    PROPERTY(piece.empty());
  }
  if (exchange.end_response(trailers, output)) inspection::append_last_chunk(output, trailers);
  return output;
}

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  const bool compressed = take_byte(input) % 2 == 1;
  const std::string bytes = with_secret(input);
  std::string_view rest = bytes;
  HttpReader reader(HttpReader::Kind::kResponse);
  if (reader.read_head(rest) != HttpReader::Progress::kDone) return;
  HttpHead response = reader.head();
  std::string body = response.status == 101 ? std::string(rest) : read_body(reader, rest);
  if (compressed && response.status == 200) {
    body = deflated(body);
    response.set("Content-Encoding", "deflate");
  }

  HttpHead request{.method = "GET", .target = "/v1/echo", .fields = {{"Host", "api.test"}}, .keep_alive = true};
  if (response.status == 206) request.set("Range", "bytes=0-9");
  if (response.status == 101) {
    request.set("Connection", "Upgrade");
    request.set("Upgrade", "websocket");
    request.set("Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==");
    request.set("Sec-WebSocket-Version", "13");
  }
  Gateway gateway;
  std::optional<Exchange> exchange = inspect(gateway, request, true, false);
  PROPERTY(exchange.has_value());
  if (const auto refusal = exchange->rewrite_response_head(response)) {
    PROPERTY(!has(refusal->response.text() + to_json(refusal->event).dump(), kSecret));
    return;
  }
  PROPERTY(!has(response.text(), kSecret));
  if (response.status != 101 && !response.has_body) return;
  PROPERTY(exchange->masks());
  PROPERTY(!has(rewritten(*exchange, body, step, reader.trailers()), kSecret));
}

}  // namespace space::fuzz
