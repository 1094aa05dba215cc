#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/inspection/http_reader.hpp"
#include "tests/fuzz/terms.hpp"

// An input is a byte for the size of each read, a byte for TLS or not, and what a guest sends.
namespace space::fuzz {
namespace {

using inspection::HttpHead;
using inspection::HttpReader;
using Progress = HttpReader::Progress;

struct Request {
  HttpHead head;
  std::string body;
};

// Those that came whole.
std::vector<Request> read_requests(std::string_view input, size_t step) {
  std::vector<Request> requests;
  HttpReader reader(HttpReader::Kind::kRequest);
  std::optional<Request> current;
  std::string buffer;
  while (true) {
    std::string_view rest = buffer;
    std::string_view piece;
    const Progress progress = current ? reader.read_body(rest, piece) : reader.read_head(rest);
    if (progress == Progress::kRefused) return requests;
    if (current) current->body += piece;
    const bool starved = progress == Progress::kNeedsMore && piece.empty();
    buffer.erase(0, buffer.size() - rest.size());
    if (starved) {
      if (input.empty()) return requests;
      buffer += take_piece(input, step);
    } else if (progress == Progress::kDone && !current) {
      current = {reader.head()};
    } else if (progress == Progress::kDone) {
      requests.push_back(*std::exchange(current, std::nullopt));
      reader.reset(HttpReader::Kind::kRequest);
    }
  }
}

// A server must find in it this one request, and no other.
void check_as_sent(Request request) {
  if (request.head.has_body && request.head.find("content-length") == nullptr) {
    request.head.set("Content-Length", std::to_string(request.body.size()));
  }
  const std::vector<Request> seen = read_requests(request.head.text() + request.body, SIZE_MAX);
  PROPERTY(seen.size() == 1);
  PROPERTY(seen[0].head.method == request.head.method && seen[0].head.target == request.head.target);
  PROPERTY(seen[0].head.fields.size() == request.head.fields.size() && seen[0].body == request.body);
}

void pass_on(Gateway& gateway, Request request, bool tls) {
  auto exchange = inspect(gateway, request.head, tls, false);
  if (!exchange) return;
  if (exchange->holds_form() ? exchange->fill_form(request.head, request.body, {})
                             : exchange->check_request_body(request.body)) {
    return;
  }
  PROPERTY(!has(request.body, kSecret) || (tls && exchange->event().path == "/login"));
  PROPERTY(!has(request.body, kSecret) || exchange->event().credential == "credential.api");
  check_as_sent(std::move(request));
}

}  // namespace

void check(std::string_view input) {
  const size_t step = 1 + take_byte(input);
  const bool tls = take_byte(input) % 2 == 1;
  if (knows_secret(input)) return;
  const std::vector<Request> whole = read_requests(input, SIZE_MAX);
  const std::vector<Request> cut = read_requests(input, step);
  PROPERTY(whole.size() == cut.size());
  Gateway gateway;
  for (size_t index = 0; index < whole.size(); ++index) {
    PROPERTY(whole[index].head.text() == cut[index].head.text() && whole[index].body == cut[index].body);
    pass_on(gateway, whole[index], tls);
  }
}

}  // namespace space::fuzz
