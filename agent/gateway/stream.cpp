#include "agent/gateway/stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

namespace space::gateway {
namespace {

constexpr size_t kReadBytes = 128 * 1024;
constexpr size_t kTightReadBytes = 16 * 1024;
constexpr size_t kRoomBytes = 128 * 1024;
constexpr size_t kTightRoomBytes = 4 * 1024;
// From here on, sharing a TLS record with other pieces is not worth the copy.
constexpr size_t kLargePiece = 8 * 1024;

void send_without_delay(int socket) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

Stream::Stream(Job& job, Budget& budget, Fd socket)
    : input(budget.used),
      job_(&job),
      budget_(&budget),
      socket_(job, std::move(socket)),
      unsealed_(budget.used),
      wire_(budget.used) {
  send_without_delay(socket_.get());
}

void Stream::meter_by(Meter& incoming, Meter& outgoing) {
  incoming_.meter_by(incoming);
  outgoing_.meter_by(outgoing);
}

void Stream::start_tls(std::unique_ptr<TlsSession> session) {
  tls_ = std::move(session);
  const std::string received(input.view());
  input.clear();
  decrypt(received);
}

bool Stream::fill() {
  if (ended_ || has_read_ || !socket_.readable) return false;
  const size_t wanted = incoming_.allow(budget_->tight() ? kTightReadBytes : kReadBytes, *job_);
  if (wanted == 0) return false;
  // All streams read into this, so that none holds memory for bytes that have not come.
  static std::array<char, kReadBytes> scratch;
  const ssize_t count = recv(socket_.get(), scratch.data(), wanted, 0);
  incoming_.used(count > 0 ? count : 0);
  if (count < 0 && errno == EAGAIN) return socket_.readable = false;
  has_read_ = true;
  if (count <= 0) {
    failed_ |= count < 0;
    return ended_ = true;
  }
  // A short read has emptied the socket, which saves the call that would say so.
  if (std::cmp_less(count, wanted) && !socket_.hung_up) socket_.readable = false;
  const std::string_view received(scratch.data(), count);
  if (tls_) {
    decrypt(received);
  } else {
    input.append(received);
  }
  return true;
}

void Stream::decrypt(std::string_view received) {
  tls_->decrypt(received, input, wire_);
  failed_ |= tls_->state() == TlsSession::State::kFailed;
  ended_ |= tls_->state() == TlsSession::State::kFailed || tls_->state() == TlsSession::State::kClosed;
}

void Stream::write(std::string_view bytes) {
  if (sending_ != Sending::kOpen || bytes.empty()) return;
  has_written_ = true;
  // More is likely to follow, and growing in steps would copy it again and again.
  if (bytes.size() >= kLargePiece && wire_.empty() && !budget_->tight())
    wire_.room(kRoomBytes + (2 * TlsSession::kRecordBytes));
  if (!tls_) {
    wire_.append(bytes);
    return;
  }
  if (unsealed_.size() + bytes.size() < TlsSession::kRecordBytes && bytes.size() < kLargePiece) {
    unsealed_.append(bytes);
    return;
  }
  seal();
  if (bytes.size() >= kLargePiece) {
    tls_->encrypt(bytes, wire_);
  } else {
    unsealed_.append(bytes);
  }
}

void Stream::seal() {
  if (unsealed_.empty()) return;
  tls_->encrypt(unsealed_.view(), wire_);
  unsealed_.clear();
  failed_ |= tls_->state() == TlsSession::State::kFailed;
}

bool Stream::has_room() const {
  return wire_.size() + unsealed_.size() < (budget_->tight() ? kTightRoomBytes : kRoomBytes);
}

bool Stream::flush() {
  if (!socket_.writable) return false;
  seal();
  if (sending_ == Sending::kEnded) wire_.clear();
  const size_t allowed = wire_.empty() ? 0 : outgoing_.allow(wire_.size(), *job_);
  if (allowed > 0) {
    const ssize_t count = send(socket_.get(), wire_.view().data(), allowed, MSG_NOSIGNAL);
    outgoing_.used(count > 0 ? count : 0);
    if (count < 0 && errno == EAGAIN) return socket_.writable = false;
    if (count < 0) {
      failed_ = true;
      sending_ = Sending::kEnded;
    }
    wire_.consume(count < 0 ? wire_.size() : count);
  }
  if (sending_ == Sending::kEnding && wire_.empty()) {
    shutdown(socket_.get(), SHUT_WR);
    sending_ = Sending::kEnded;
    return true;
  }
  return allowed > 0;
}

void Stream::end_sending() {
  if (sending_ != Sending::kOpen) return;
  seal();
  if (tls_) tls_->close(wire_);
  sending_ = Sending::kEnding;
}

void Stream::reset_on_close() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool Stream::end_pass() {
  const bool sent = flush();
  const bool has_read = std::exchange(has_read_, false);
  return std::exchange(has_written_, false) || has_read || sent;
}

void Stream::trim() {
  for (Buffer* buffer : {&input, &unsealed_, &wire_}) buffer->trim();
}

}  // namespace space::gateway
