#include "support/http/message.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

// Beast needs <utility> first.
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::http {
namespace {

namespace beast = boost::beast::http;

constexpr size_t kHeadLimit = 64 << 10;

template <typename Text>
std::string_view view_of(const Text& text) {
  return {text.data(), text.size()};
}

template <bool kIsRequest>
class BeastReader final : public MessageReader {
 public:
  explicit BeastReader(bool has_no_body) {
    parser_.header_limit(kHeadLimit);
    // Each caller has its own limit.
    parser_.body_limit(std::numeric_limits<uint64_t>::max());
    parser_.skip(has_no_body);
  }

  std::optional<Head> take_head(std::string& bytes) override {
    take(bytes);
    if (!parser_.is_header_done()) return std::nullopt;
    const auto& message = parser_.get();
    Head head{.version = message.version(), .keep_alive = parser_.keep_alive()};
    if constexpr (kIsRequest) {
      head.method = view_of(message.method_string());
      head.target = view_of(message.target());
      // The parser would take the body for the next request, where a proxy in front of us might not.
      if (!parser_.chunked() && message.count(beast::field::transfer_encoding) > 0) {
        throw Error("bad_request", "the request's Transfer-Encoding is not chunked");
      }
    } else {
      head.status = static_cast<int>(message.result_int());
    }
    if (const auto length = parser_.content_length()) head.length = *length;
    for (const auto& field : message) head.headers.emplace_back(view_of(field.name_string()), view_of(field.value()));
    return head;
  }

  size_t take_body(std::string& bytes, std::span<char> buffer) override {
    auto& room = parser_.get().body();
    room.data = buffer.data();
    room.size = buffer.size();
    while (room.size > 0 && !parser_.is_done() && take(bytes)) {
    }
    return buffer.size() - room.size;
  }

  void take_end() override {
    boost::system::error_code cut_short;
    if (parser_.is_header_done() && parser_.need_eof()) parser_.put_eof(cut_short);
  }

  bool done() const override { return parser_.is_done(); }

 private:
  // Whether it took anything.
  bool take(std::string& bytes) {
    if (bytes.empty()) return false;
    boost::system::error_code failure;
    const size_t used = parser_.put(boost::asio::const_buffer(bytes.data(), bytes.size()), failure);
    bytes.erase(0, used);
    constexpr std::string_view kWhat = kIsRequest ? "request" : "reply";
    if (failure == beast::error::header_limit || (failure == beast::error::need_more && bytes.size() > kHeadLimit)) {
      throw Error(kIsRequest ? "too_large" : "bad_reply",
                  fmt::format("the {}'s headers are larger than {} bytes", kWhat, kHeadLimit));
    }
    if (failure && failure != beast::error::need_more && failure != beast::error::need_buffer) {
      throw Error(kIsRequest ? "bad_request" : "bad_reply",
                  fmt::format("the {} is not HTTP: {}", kWhat, failure.message()));
    }
    return used > 0;
  }

  beast::parser<kIsRequest, beast::buffer_body> parser_;
};

}  // namespace

std::unique_ptr<MessageReader> MessageReader::of_request() { return std::make_unique<BeastReader<true>>(false); }

std::unique_ptr<MessageReader> MessageReader::of_reply(std::string_view method) {
  return std::make_unique<BeastReader<false>>(method == "HEAD");
}

std::string_view reason_of(int status) { return view_of(beast::obsolete_reason(beast::int_to_status(status))); }

bool same_name(std::string_view one, std::string_view other) {
  return boost::beast::iequals({one.data(), one.size()}, {other.data(), other.size()});
}

bool is_framing(std::string_view name) {
  return same_name(name, "Content-Length") || same_name(name, "Transfer-Encoding");
}

void append_header(std::string& head, std::string_view name, std::string_view value) {
  constexpr std::string_view kBreaks("\r\n\0", 3);
  if (name.find_first_of(kBreaks) != std::string_view::npos || value.find_first_of(kBreaks) != std::string_view::npos) {
    throw Error("bad_request", fmt::format("the header {} holds a line break", printable(name)));
  }
  head.append(name).append(": ").append(value).append("\r\n");
}

void append_chunk(std::string& message, std::string_view bytes) {
  if (!bytes.empty()) message.append(fmt::format("{:x}\r\n", bytes.size())).append(bytes).append("\r\n");
}

}  // namespace space::http
