#include "agent/vm/channel_connection.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "agent/wire/exec.hpp"
#include "guest/protocol/commands.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

// Several times what the port's queue and the socket can hold of an earlier connection.
constexpr size_t kMaxStaleBytes = 32 << 20;
constexpr size_t kMaxHelloSize = 16 << 10;
// A port drops bytes in some states, such as while the guest opens it.
constexpr Duration kHelloInterval = 3s;

}  // namespace

ChannelConnection::ChannelConnection(Fd socket) : socket_(std::move(socket)) { say_hello(); }

void ChannelConnection::exchange() {
  if (closed_) return;
  try {
    receive();
    if (!greeted_ && std::chrono::steady_clock::now() >= hello_due_) say_hello();
    send();
  } catch (const Error& error) {
    close(error);
  }
}

pollfd ChannelConnection::interest() const {
  return {.fd = socket_.get(), .events = static_cast<short>(outgoing_.unsent().empty() ? POLLIN : POLLIN | POLLOUT)};
}

void ChannelConnection::close(std::optional<Error> fault) {
  if (closed_) return;
  closed_ = true;
  fault_ = std::move(fault);
  // The descriptor stays open, since another thread may be polling it.
  shutdown(socket_.get(), SHUT_RDWR);
}

uint32_t ChannelConnection::open(const guest::Call& call, std::function<void()> on_answer) {
  if (std::ranges::find(operations_, call.operation) == operations_.end()) {
    throw Error("old_daemon", fmt::format("the sandbox's daemon is too old for {}", call.operation),
                "stop the sandbox and start it again, which boots the current daemon");
  }
  // Readers must not take the room that a ping or a kill needs.
  const bool reads = call.operation == guest::Read::kOperation || call.operation == guest::Follow::kOperation;
  if (streams_.size() >= guest::kMaxOpenCalls + (reads ? 0 : guest::kExtraShortCalls)) {
    throw Error("busy", "too many calls are waiting for the sandbox");
  }
  const std::string body = guest::encode(call);
  if (body.size() > guest::kMaxMessage) wire::throw_oversized_command();
  streams_[++last_stream_] = {.credit = call.credit, .on_answer = std::move(on_answer)};
  outgoing_.add(guest::Kind::kCall, last_stream_, body);
  send();
  return last_stream_;
}

std::optional<guest::Message> ChannelConnection::take_answer(uint32_t stream) {
  const auto found = streams_.find(stream);
  if (!found->second.answer) return std::nullopt;
  return std::move(streams_.extract(found).mapped().answer);
}

void ChannelConnection::abandon(uint32_t stream) {
  if (!take_answer(stream)) streams_.at(stream).on_answer = nullptr;
}

void ChannelConnection::say_hello() {
  nonce_ = to_hex(random_bytes(16));
  hello_due_ = std::chrono::steady_clock::now() + kHelloInterval;
  outgoing_.restart();
  outgoing_.add(guest::Kind::kHello, 0, guest::encode(guest::Hello{.nonce = nonce_}));
  send();
}

void ChannelConnection::send() {
  while (!closed_ && !outgoing_.unsent().empty()) {
    const std::string_view bytes = outgoing_.unsent();
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      outgoing_.mark_sent(count);
    } else if (errno == EAGAIN) {
      return;
    } else {
      close();
    }
  }
}

void ChannelConnection::receive() {
  std::array<char, guest::kMaxFramePayload> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return close();

  incoming_.feed({buffer.data(), static_cast<size_t>(count)});
  while (std::optional<guest::Message> message = incoming_.next()) {
    if (greeted_) {
      take(std::move(*message));
    } else {
      take_greeting(*message);
    }
  }
  if (greeted_ && !incoming_.in_step()) wire::throw_bad_guest("sent a malformed or oversized message");
  if (!greeted_) stale_bytes_ += count;
  if (stale_bytes_ > kMaxStaleBytes) wire::throw_bad_guest("sends without end, and never greets");
}

// Anything else is left from an earlier connection.
void ChannelConnection::take_greeting(const guest::Message& message) {
  if (message.kind != guest::Kind::kHello || message.body.size() > kMaxHelloSize) return;
  std::optional<guest::Hello> hello = guest::decode<guest::Hello>(message.body);
  if (!hello || hello->nonce != nonce_) return;
  if (hello->version > guest::kProtocolVersion) {
    throw Error("unsupported",
                fmt::format("the sandbox's daemon speaks version {} of the channel, and this agent only version {}",
                            hello->version, guest::kProtocolVersion),
                "upgrade space on this node");
  }
  operations_ = std::move(hello->operations);
  greeted_ = true;
}

void ChannelConnection::take(guest::Message message) {
  const auto found = streams_.find(message.stream);
  const bool answer = message.kind == guest::Kind::kReply || message.kind == guest::Kind::kFailure;
  if (!answer || found == streams_.end() || found->second.answer) {
    wire::throw_bad_guest("sent a message that nobody asked for");
  }
  if (message.body.size() > found->second.credit) wire::throw_bad_guest("sent more than it had credit for");
  latest_answered_ = std::max(latest_answered_, message.stream);
  if (found->second.on_answer) {
    found->second.answer = std::move(message);
    found->second.on_answer();
  } else {
    streams_.erase(found);
  }
}

}  // namespace space::agent
