#include "support/http/session.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <utility>

#include "support/base/units.hpp"

namespace space::http {
namespace {

// cpprestsdk holds one whole chunk in memory.
constexpr size_t kChunkSize = 256 << 10;
// A body that is known to be this small has no more reason to stall than its head had.
constexpr uint64_t kSmallBody = 1 << 20;
constexpr size_t kMostReplies = 512;

}  // namespace

std::optional<size_t> Connection::receive(Duration limit) {
  std::array<char, kReadSize> buffer;
  const auto count = limit > 0ms ? socket->read_some(buffer, limit) : socket->try_read(buffer);
  unread.append(buffer.data(), count.value_or(0));
  return count;
}

std::string reply_start(int status, std::string_view content_type) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", status, reason_of(status));
  if (!content_type.empty()) append_header(head, "Content-Type", content_type);
  return head;
}

Undo Replies::begin(Socket& socket) {
  const auto shared = shared_.lock();
  if (shared->by_age.size() == kMostReplies) shared->by_age.extract(shared->by_age.begin()).mapped()->close();
  const uint64_t number = ++shared->last;
  shared->by_age.emplace(number, &socket);
  return Undo([this, number] { shared_.lock()->by_age.erase(number); });
}

Session::Session(Connection& connection, Head head, const ServerOptions& options, EventLoop& loop, Replies& replies,
                 std::stop_token stop)
    : connection_(&connection),
      options_(&options),
      loop_(&loop),
      replies_(&replies),
      stop_(std::move(stop)),
      head_(std::move(head)),
      reader_(std::move(connection.reader)),
      awaits_continue_(same_name(header("Expect").value_or(""), "100-continue")),
      body_done_(reader_->done()) {}

Session::~Session() {
  if (watch_ != 0) loop_->forget(watch_);
}

void Session::set_route(Values parameters, HeaderList query) {
  parameters_ = std::move(parameters);
  query_ = std::move(query);
}

std::optional<std::string> Session::query(std::string_view name) const {
  for (const auto& [key, value] : query_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::optional<std::string> Session::header(std::string_view name) const {
  for (const auto& [key, value] : head_.headers) {
    if (same_name(key, name)) return value;
  }
  return std::nullopt;
}

std::stop_token Session::abandoned() {
  std::call_once(watched_, [this] {
    abandoned_ = std::stop_source();
    on_shutdown_.emplace(stop_, [this] { abandoned_.request_stop(); });
    watch_ = loop_->watch(connection_->socket->fd(), POLLRDHUP, EventLoop::Time::max(),
                          [source = abandoned_](bool /*ready*/) mutable { source.request_stop(); });
  });
  return abandoned_.get_token();
}

size_t Session::read_some(std::span<char> buffer) {
  size_t count = 0;
  while (count == 0 && !buffer.empty() && !body_done_) {
    count = reader_->take_body(connection_->unread, buffer);
    body_done_ = reader_->done();
    if (count == 0 && !body_done_) receive_more();
  }
  return count;
}

void Session::receive_more() {
  if (std::exchange(awaits_continue_, false)) {
    const std::scoped_lock lock(sending_);
    if (status_ == 0) connection_->socket->write("HTTP/1.1 100 Continue\r\n\r\n", options_->write_limit);
  }
  const Duration limit = head_.length && *head_.length <= kSmallBody ? options_->head_limit : options_->body_limit;
  std::optional<size_t> count;
  // In slices, since to shut the socket's reading down would lose the reply to a reset.
  for (const Deadline deadline(limit); !count && !deadline.expired();) {
    if (reading_stopped_) throw Error("cancelled", "the rest of the request's body is not wanted");
    count = connection_->receive(100ms);
  }
  if (!count) {
    throw Error("request_timeout", "no more of the request's body has come for " + format_duration(limit));
  }
  if (*count == 0) connection_->socket->fail("the request's body ended early");
}

void Session::send(std::string_view bytes) {
  const std::scoped_lock lock(sending_);
  connection_->socket->write(bytes, options_->write_limit);
}

void Session::add_header(std::string_view name, std::string_view value) {
  if (!is_framing(name) && !same_name(name, "Connection")) append_header(added_headers_, name, value);
}

std::string Session::start_reply(int status, std::string_view content_type, std::optional<uint64_t> length) {
  if (status_ != 0) throw Error("internal", "a handler replied twice");
  std::string head = reply_start(status, content_type) + added_headers_;
  status_ = status;
  keep_alive_ = body_done_ && head_.keep_alive && !stop_.stop_requested();
  const bool has_body = status != 204 && status != 304 && method() != "HEAD";
  body_ = length ? Body::kCounted : Body::kChunked;
  if (!has_body) body_ = Body::kDropped;
  left_ = length.value_or(0);
  if (length && status != 204) head += fmt::format("Content-Length: {}\r\n", *length);
  if (body_ == Body::kChunked) head += "Transfer-Encoding: chunked\r\n";
  return head + (keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n");
}

void Session::reply(int status, std::string_view content_type, std::string_view body) {
  std::string message = start_reply(status, content_type, body.size());
  if (std::exchange(body_, Body::kNone) == Body::kDropped) body = {};
  const Undo counted = replies_->begin(*connection_->socket);
  // A small reply goes in one packet, and a large one is not copied.
  const std::string_view first = body.substr(0, kReadSize);
  send(message.append(first));
  send(body.substr(first.size()));
}

void Session::begin_stream(int status, std::string_view content_type, std::optional<uint64_t> length) {
  send(start_reply(status, content_type, length));
}

void Session::write(std::string_view bytes) {
  if (body_ == Body::kNone) throw Error("internal", "a handler wrote to a stream that it had not begun");
  if (body_ == Body::kCounted) {
    if (bytes.size() > left_) throw Error("internal", "a reply is longer than its handler said");
    left_ -= bytes.size();
    send(bytes);
  }
  for (size_t sent = 0; body_ == Body::kChunked && sent < bytes.size(); sent += kChunkSize) {
    std::string chunk;
    append_chunk(chunk, bytes.substr(sent, kChunkSize));
    send(chunk);
  }
}

Duplex& Session::take_over(std::string_view protocol) {
  if (status_ != 0) throw Error("internal", "a handler replied twice");
  if (!body_done_) throw Error("bad_request", "a request for an upgrade cannot have a body");
  std::string head = reply_start(101, {}) + added_headers_;
  append_header(head, "Upgrade", protocol);
  status_ = 101;
  send(head + "Connection: Upgrade\r\n\r\n");
  return taken_over_.emplace(connection_->socket, SocketDuplex::kNoLimit, std::exchange(connection_->unread, {}));
}

bool Session::finish() {
  if (body_ == Body::kCounted && left_ > 0) throw Error("internal", "a reply is shorter than its handler said");
  if (body_ == Body::kChunked) send("0\r\n\r\n");
  return keep_alive_;
}

}  // namespace space::http
