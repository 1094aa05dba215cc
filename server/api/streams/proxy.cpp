#include "server/api/streams/proxy.hpp"

#include <fmt/core.h>

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "agent/wire/exec_socket.hpp"
#include "support/base/guarded.hpp"
#include "support/base/text.hpp"
#include "support/http/call.hpp"

namespace space::server {
namespace {

constexpr size_t kPieceSize = 64 << 10;

// Sends the request's body while the reply is read, since a program may answer before it has read all.
class BodySender {
 public:
  BodySender(http::Exchange& exchange, http::Call& call, http::Duplex& socket)
      : exchange_(&exchange), call_(&call), socket_(&socket) {}
  BodySender(const BodySender&) = delete;
  BodySender& operator=(const BodySender&) = delete;
  ~BodySender() {
    if (!read_all_) exchange_->stop_reading();
    socket_->close();
  }

  // Throws what broke the client's body, if anything did.
  void check() const {
    if (const std::exception_ptr failure = failure_.copy()) std::rethrow_exception(failure);
  }

 private:
  void send() {
    try {
      std::vector<char> buffer(kPieceSize);
      while (const size_t count = receive(buffer)) call_->write({buffer.data(), count});
      read_all_ = true;
      call_->end_body();
    } catch (const std::exception&) {
      // Ignored: a program that takes no more may still answer, and if not, the read of its reply fails too.
    }
  }

  size_t receive(std::span<char> buffer) {
    try {
      return exchange_->read_some(buffer);
    } catch (const std::exception&) {
      *failure_.lock() = std::current_exception();
      socket_->close();
      throw;
    }
  }

  http::Exchange* exchange_;
  http::Call* call_;
  http::Duplex* socket_;
  Guarded<std::exception_ptr> failure_;
  std::atomic<bool> read_all_ = false;
  std::jthread thread_{[this] { send(); }};
};

std::optional<uint64_t> body_length(const http::Exchange& exchange) {
  if (exchange.header("Transfer-Encoding")) return std::nullopt;
  const std::optional<int64_t> length = parse_integer(exchange.header("Content-Length").value_or("0"));
  if (!length) throw Error("bad_request", "Content-Length is not one number");
  return *length;
}

[[noreturn]] void throw_bad_reply(uint16_t port, std::string_view what) {
  throw Error("bad_reply", fmt::format("the program on port {} {}", port, what));
}

void send_head_alone(http::Call& call) {
  try {
    call.end_body();
  } catch (const Error& error) {
    // A program may answer without reading.
    if (error.code() != "connection_reset") throw;
  }
}

void send_reply(const http::ReplyHead& head, http::Call& call, http::Exchange& exchange) {
  exchange.begin_stream(head.status, {}, head.length);
  std::vector<char> buffer(kPieceSize);
  while (const size_t count = call.read_some(buffer)) exchange.write({buffer.data(), count});
}

}  // namespace

void proxy_to_guest(const wire::CallDaemon& daemon, const ProxyRoute& route, http::Exchange& exchange) {
  const http::HeaderList sent = exchange.headers();
  const http::RequestHead request{.method = std::string(exchange.method()),
                                  .target = route.target,
                                  .headers = headers_for_guest(sent, route),
                                  .length = body_length(exchange)};
  const bool websocket = asks_for_websocket(sent);
  if (websocket && (request.method != "GET" || request.length != 0)) {
    throw Error("bad_request", "a WebSocket opens with a GET that has no body");
  }

  wire::GuestSocket socket(daemon, route.port, exchange.abandoned());
  http::Call call(socket, request);
  std::optional<BodySender> sender;
  if (request.length == 0) {
    send_head_alone(call);
  } else {
    sender.emplace(exchange, call, socket);
  }

  http::ReplyHead head;
  try {
    head = call.read_head();
  } catch (const Error& error) {
    if (sender) sender->check();
    // A Call takes an early end for a peer that is away, which a client would read as the node.
    if (error.code() == "unreachable" && socket.has_ended()) {
      throw_bad_reply(route.port, "closed the connection with no answer");
    }
    throw;
  }
  if (head.status == 101 && !(websocket && asks_for_websocket(head.headers))) {
    throw_bad_reply(route.port, "switched to a protocol that nobody asked for");
  }
  if (head.status > 599) throw_bad_reply(route.port, "sent an unknown status");

  for (const auto& [name, value] : headers_for_client(head.headers, route)) exchange.add_header(name, value);
  if (head.status != 101) return send_reply(head, call, exchange);
  http::Duplex& client = exchange.take_over("websocket");
  client.write(call.take_unread());
  http::splice(client, socket, exchange.stop());
}

}  // namespace space::server
