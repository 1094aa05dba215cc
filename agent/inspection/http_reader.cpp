#include "agent/inspection/http_reader.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>
#include <variant>

// After <utility>, which Boost 1.74 uses and does not include.
#include <boost/beast/http/basic_parser.hpp>

namespace space::inspection {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;
using Progress = HttpReader::Progress;

// Enough of a start line to tell HTTP from another protocol.
constexpr size_t kFirstGlance = 64;
// Beast 1.74 asserts on less of a last chunk than "0\r\n\r\n". No chunk is shorter.
constexpr size_t kShortestChunk = 5;
constexpr size_t kUsualFields = 12;

struct Message {
  HttpHead head;
  std::vector<HttpField> trailers;
  std::string_view piece;
  bool in_body = false;
  bool between_chunks = false;
};

template <bool IsRequest>
class Parser final : public http::basic_parser<IsRequest> {
 public:
  explicit Parser(Message& message) : message_(&message) {
    this->header_limit(kMaxHttpHead);
    this->body_limit(std::numeric_limits<uint64_t>::max());
  }

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version, error_code& /*error*/) override {
    message_->head.method.assign(method.data(), method.size());
    message_->head.target.assign(target.data(), target.size());
    message_->head.minor_version = version % 10;
  }
  void on_response_impl(int status, Text reason, int version, error_code& error) override {
    if (status < 100) error = http::error::bad_status;
    message_->head.status = status;
    message_->head.reason.assign(reason.data(), reason.size());
    message_->head.minor_version = version % 10;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& error) override {
    auto& fields = message_->in_body ? message_->trailers : message_->head.fields;
    if (fields.size() == kMaxHttpFields) {
      error = http::error::header_limit;
      return;
    }
    fields.push_back({std::string(name), std::string(value)});
  }
  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, error_code& /*error*/) override {}
  size_t on_body_impl(Text body, error_code& /*error*/) override {
    message_->piece = {body.data(), body.size()};
    return body.size();
  }
  void on_chunk_header_impl(uint64_t size, Text /*extensions*/, error_code& /*error*/) override {
    message_->between_chunks = size == 0;
  }
  size_t on_chunk_body_impl(uint64_t remaining, Text body, error_code& /*error*/) override {
    message_->piece = {body.data(), body.size()};
    message_->between_chunks = remaining == body.size();
    return body.size();
  }
  void on_finish_impl(error_code& /*error*/) override {}

  Message* message_;
};

bool may_start_request(std::string_view bytes) {
  Message ignored;
  Parser<true> parser(ignored);
  error_code error;
  parser.put(boost::asio::buffer(bytes.data(), std::min(bytes.size(), kFirstGlance)), error);
  return !error || error == http::error::need_more;
}

}  // namespace

struct HttpReader::State {
  Progress refuse(std::string reason, int status = 400) {
    refusal = {status, std::move(reason)};
    return Progress::kRefused;
  }

  bool is_request() const { return parser.index() == 0; }
  bool done() const {
    return std::visit([](const auto& beast) { return beast.is_done(); }, parser);
  }
  size_t put(std::string_view bytes, error_code& error) {
    return std::visit([&](auto& beast) { return beast.put(boost::asio::buffer(bytes.data(), bytes.size()), error); },
                      parser);
  }

  // Moves `scanned` to the end of the head. Beast would join folded lines, and wait for ever after bare line feeds.
  Progress find_head(std::string_view input) {
    input = input.substr(0, kMaxHttpHead);
    for (size_t end = input.find('\n', scanned); end != std::string_view::npos; end = input.find('\n', scanned)) {
      const std::string_view line = input.substr(line_start, end - line_start);
      if (line.empty() || line.find('\r') != line.size() - 1) return refuse("a line does not end in CR LF");
      if (is_request() && (line[0] == ' ' || line[0] == '\t')) return refuse("a header is folded");
      line_start = scanned = end + 1;
      if (line.size() == 1) return Progress::kDone;
    }
    scanned = input.size();
    if (scanned == kMaxHttpHead && line_start == 0) return refuse("the first line is too long", 414);
    if (scanned == kMaxHttpHead) return refuse(fmt::format("the headers are longer than {} bytes", kMaxHttpHead), 431);
    if (is_request() && scanned > 0 && !may_start_request(input)) return refuse("this is neither HTTP/1 nor TLS");
    return Progress::kNeedsMore;
  }

  Message message;
  std::variant<Parser<true>, Parser<false>> parser{std::in_place_index<0>, message};
  size_t scanned = 0;
  size_t line_start = 0;
  HttpRefusal refusal;
};

HttpReader::HttpReader(Kind kind) : state_(std::make_unique<State>()) { reset(kind); }
HttpReader::~HttpReader() = default;

void HttpReader::reset(Kind kind) {
  std::vector<HttpField> fields = std::move(head().fields);
  fields.clear();
  fields.reserve(kUsualFields);
  state_->message = {.head = {.fields = std::move(fields)}};
  state_->line_start = state_->scanned = 0;
  if (kind == Kind::kRequest) {
    state_->parser.emplace<Parser<true>>(state_->message);
  } else {
    state_->parser.emplace<Parser<false>>(state_->message).skip(kind == Kind::kResponseToHead);
  }
}

HttpHead& HttpReader::head() { return state_->message.head; }
std::vector<HttpField>& HttpReader::trailers() { return state_->message.trailers; }
const HttpRefusal& HttpReader::refusal() const { return state_->refusal; }

Progress HttpReader::read_head(std::string_view& input) {
  if (const Progress progress = state_->find_head(input); progress != Progress::kDone) return progress;
  error_code error;
  const size_t used = state_->put(input.substr(0, state_->scanned), error);
  if (error == http::error::header_limit) {
    return state_->refuse(fmt::format("there are more than {} headers", kMaxHttpFields), 431);
  }
  if (error || used != state_->scanned) return state_->refuse("the headers are malformed: " + error.message());
  input.remove_prefix(used);
  std::visit(
      [&](const auto& beast) {
        head().keep_alive = beast.keep_alive();
        head().body_ends_at_close = beast.need_eof();
        head().has_body = !beast.is_done();
        state_->message.between_chunks = beast.chunked();
      },
      state_->parser);
  state_->message.in_body = true;
  return Progress::kDone;
}

Progress HttpReader::read_body(std::string_view& input, std::string_view& piece) {
  Message& message = state_->message;
  message.piece = {};
  error_code error;
  while (!error && message.piece.empty() && !state_->done() &&
         input.size() >= (message.between_chunks ? kShortestChunk : 1)) {
    // Beast itself sets no limit on a chunk's header or the trailers.
    input.remove_prefix(state_->put(message.between_chunks ? input.substr(0, kMaxHttpHead) : input, error));
  }
  piece = message.piece;
  if (error && error != http::error::need_more) return state_->refuse("the body is malformed: " + error.message());
  if (state_->done()) return Progress::kDone;
  if (error && input.size() >= kMaxHttpHead) return state_->refuse("a chunk's header or the trailers are too long");
  return Progress::kNeedsMore;
}

}  // namespace space::inspection
