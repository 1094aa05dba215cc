#include "support/http/session.hpp"

#include <fmt/core.h>

#include <future>
#include <limits>
#include <utility>

// Beast needs <utility> first.
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "support/base/text.hpp"
#include "support/http/errors.hpp"

namespace space::http {
namespace {

namespace beast = boost::beast::http;

constexpr size_t kHeadLimit = 64 << 10;
// One TLS record.
constexpr size_t kReadSize = 16 << 10;
constexpr size_t kWriteSize = 256 << 10;
// Longer than clients keep an idle connection, so that they close it first.
constexpr Duration kIdleLimit = 120s;
constexpr Duration kStallLimit = 5min;
constexpr Duration kDiscardLimit = 30s;

template <typename Text>
std::string_view view_of(const Text& text) {
  return {text.data(), text.size()};
}

// Starts an operation on the event loop, and waits for it.
void complete(const std::function<void(Connection::Done)>& start) {
  auto promise = std::make_shared<std::promise<size_t>>();
  std::future<size_t> count = promise->get_future();
  start([promise = std::move(promise)](size_t done) { promise->set_value(done); });
  if (count.get() == 0) throw Error("client_gone", "the client has gone");
}

}  // namespace

struct Session::Parser : beast::request_parser<beast::buffer_body> {
  Parser() {
    header_limit(kHeadLimit);
    // Each handler has its own limit.
    body_limit(std::numeric_limits<uint64_t>::max());
  }

  // Takes what it can from the front of `bytes`, and says whether that was anything.
  bool take(std::string& bytes) {
    if (bytes.empty()) return false;
    boost::system::error_code failure;
    const size_t used = put(boost::asio::const_buffer(bytes.data(), bytes.size()), failure);
    bytes.erase(0, used);
    if (failure == beast::error::header_limit || (failure == beast::error::need_more && bytes.size() > kHeadLimit)) {
      throw Error("too_large", fmt::format("the request's headers are larger than {} bytes", kHeadLimit));
    }
    if (failure && failure != beast::error::need_more && failure != beast::error::need_buffer) {
      throw Error("bad_request", "the request is not HTTP: " + failure.message());
    }
    return used > 0;
  }
};

Session::Session(std::shared_ptr<Connection> connection, OnRequest on_request)
    : connection_(std::move(connection)), on_request_(std::move(on_request)) {}

Session::~Session() = default;

void Session::await_request() {
  parser_ = std::make_unique<Parser>();
  reply_ = Reply::kNone;
  read_head(kIdleLimit);
}

void Session::read_head(const Deadline& deadline) {
  try {
    parser_->take(unread_);
    if (parser_->is_header_done()) {
      if (parser_->get().version() != 11) throw Error("bad_request", "this server speaks HTTP/1.1 only");
      awaits_continue_ = to_lower(header("Expect").value_or("")) == "100-continue";
      on_request_(shared_from_this());
      return;
    }
  } catch (const Error& error) {
    refuse(error);
    return;
  }
  receive(deadline.remaining(), [this, deadline](size_t count) {
    if (count > 0 && !deadline.expired()) read_head(deadline);
  });
}

void Session::refuse(const Error& error) {
  parser_ = std::make_unique<Parser>();
  const std::string body = error_body(error).dump();
  const auto message =
      std::make_shared<std::string>(start_reply(Reply::kWhole, status_of(error), kJsonType, body.size()) + body);
  connection_->write(*message, kDiscardLimit,
                     [self = shared_from_this(), message](size_t /*count*/) { self->discard_input(kDiscardLimit); });
}

// Closing with input unread would reset the connection, and a client that is still sending would lose our reply.
void Session::discard_input(const Deadline& deadline) {
  unread_.clear();
  receive(deadline.remaining(), [this, deadline](size_t count) {
    if (count > 0 && !deadline.expired()) discard_input(deadline);
  });
}

void Session::receive(Duration limit, Connection::Done done) {
  const size_t kept = unread_.size();
  unread_.resize(kept + kReadSize);
  connection_->read_some(std::span(unread_).subspan(kept), limit,
                         [self = shared_from_this(), kept, done = std::move(done)](size_t count) {
                           self->unread_.resize(kept + count);
                           done(count);
                         });
}

void Session::receive_more() {
  if (std::exchange(awaits_continue_, false) && !has_replied()) send("HTTP/1.1 100 Continue\r\n\r\n");
  complete([this](Connection::Done done) { receive(kStallLimit, std::move(done)); });
}

void Session::send(std::string_view bytes) {
  for (size_t sent = 0; sent < bytes.size(); sent += kWriteSize) {
    complete([&](Connection::Done done) {
      connection_->write(bytes.substr(sent, kWriteSize), kStallLimit, std::move(done));
    });
  }
}

std::string_view Session::method() const { return view_of(parser_->get().method_string()); }

std::string_view Session::target() const { return view_of(parser_->get().target()); }

std::optional<std::string> Session::header(std::string_view name) const {
  const auto found = parser_->get().find(boost::beast::string_view(name.data(), name.size()));
  if (found == parser_->get().end()) return std::nullopt;
  return std::string(view_of(found->value()));
}

size_t Session::read_body(std::span<char> buffer) {
  auto& room = parser_->get().body();
  room.data = buffer.data();
  room.size = buffer.size();
  while (!buffer.empty() && !parser_->is_done() && room.size == buffer.size()) {
    if (!parser_->take(unread_)) receive_more();
  }
  return buffer.size() - room.size;
}

std::string Session::start_reply(Reply kind, int status, std::string_view content_type, size_t length) {
  if (has_replied()) throw Error("internal", "a handler replied twice");
  reply_ = kind;
  keep_alive_ = parser_->is_done() && parser_->keep_alive();
  std::string head =
      fmt::format("HTTP/1.1 {} {}\r\n", status, view_of(beast::obsolete_reason(beast::int_to_status(status))));
  if (!content_type.empty()) head += fmt::format("Content-Type: {}\r\n", content_type);
  if (kind == Reply::kStream) {
    head += "Transfer-Encoding: chunked\r\n";
  } else if (status != 204) {
    head += fmt::format("Content-Length: {}\r\n", length);
  }
  return head + (keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n");
}

void Session::reply(int status, std::string_view content_type, std::string_view body) {
  std::string message = start_reply(Reply::kWhole, status, content_type, body.size());
  if (status == 204 || method() == "HEAD") body = {};
  // A small reply goes in one packet, and a large one is not copied.
  const std::string_view first = body.substr(0, kReadSize);
  send(message.append(first));
  send(body.substr(first.size()));
}

void Session::begin_stream(int status, std::string_view content_type) {
  send(start_reply(Reply::kStream, status, content_type, 0));
}

void Session::write(std::string_view bytes) {
  if (reply_ != Reply::kStream) throw Error("internal", "a handler wrote to a stream that it had not begun");
  // Our client holds one whole chunk in memory.
  for (size_t sent = 0; sent < bytes.size(); sent += kWriteSize) {
    const std::string_view chunk = bytes.substr(sent, kWriteSize);
    send(fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk));
  }
}

void Session::finish() {
  if (reply_ == Reply::kStream) send("0\r\n\r\n");
  if (keep_alive_) {
    await_request();
  } else if (!parser_->is_done()) {
    discard_input(kDiscardLimit);
  }
}

}  // namespace space::http
