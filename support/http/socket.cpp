#include "support/http/socket.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <system_error>

#include "support/base/error.hpp"
#include "support/base/units.hpp"
#include "support/http/openssl_internal.hpp"

namespace space::http {
namespace {

constexpr size_t kMostAtOnce = 1 << 20;

// The bytes beneath TLS. A call's result is as recv()'s, and the members say why one was not positive.
struct Wire {
  int receive(char* bytes, int size, int flags = 0) {
    const int count = noted(TEMP_FAILURE_RETRY(recv(fd, bytes, size, flags)), POLLIN);
    ended = count == 0;
    return count;
  }
  int transmit(const char* bytes, int size) {
    return noted(TEMP_FAILURE_RETRY(send(fd, bytes, size, MSG_NOSIGNAL)), POLLOUT);
  }
  int noted(ssize_t result, short event) {
    failure = result < 0 && errno != EAGAIN ? errno : 0;
    needs = result < 0 && failure == 0 ? event : short{0};
    return static_cast<int>(result);
  }

  int fd = -1;
  short needs = 0;
  int failure = 0;
  bool ended = false;
};

// OpenSSL's own for sockets would raise SIGPIPE.
const BIO_METHOD* wire_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wire");
    BIO_meth_set_read(made, [](BIO* bio, char* bytes, int size) {
      auto* wire = static_cast<Wire*>(BIO_get_data(bio));
      const int count = wire->receive(bytes, size);
      BIO_clear_retry_flags(bio);
      if (wire->needs != 0) BIO_set_retry_read(bio);
      return count;
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      auto* wire = static_cast<Wire*>(BIO_get_data(bio));
      const int count = wire->transmit(bytes, size);
      BIO_clear_retry_flags(bio);
      if (wire->needs != 0) BIO_set_retry_write(bio);
      return count;
    });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*data*/) {
      return static_cast<long>(command == BIO_CTRL_FLUSH);
    });
    return made;
  }();
  return method;
}

}  // namespace

struct Socket::Stream {
  static int read(Stream& stream, char* bytes, int size) {
    return stream.tls ? SSL_read(stream.tls.get(), bytes, size) : stream.wire.receive(bytes, size);
  }
  static int peek(Stream& stream, char* bytes, int size) {
    return stream.tls ? SSL_peek(stream.tls.get(), bytes, size) : stream.wire.receive(bytes, size, MSG_PEEK);
  }
  static int write(Stream& stream, char* bytes, int size) {
    return stream.tls ? SSL_write(stream.tls.get(), bytes, size) : stream.wire.transmit(bytes, size);
  }
  static int shake_hands(Stream& stream, char* /*bytes*/, int /*size*/) {
    return stream.tls ? SSL_do_handshake(stream.tls.get()) : 1;
  }
  static int say_goodbye(Stream& stream, char* /*bytes*/, int /*size*/) {
    return stream.tls && SSL_shutdown(stream.tls.get()) < 0 ? -1 : 1;
  }

  bool has_buffered() {
    const std::scoped_lock lock(mutex);
    return tls && (SSL_has_pending(tls.get()) == 1 || (SSL_get_shutdown(tls.get()) & SSL_RECEIVED_SHUTDOWN) != 0);
  }

  std::mutex mutex;  // never held across a wait
  Wire wire;
  Owned<SSL> tls{nullptr, SSL_free};
};

Socket::Socket(Fd fd, Side side, const TlsContext* tls, const std::string& host)
    : fd_(std::move(fd)), side_(side), stream_(std::make_unique<Stream>()) {
  stream_->wire.fd = fd_.get();
  if (tls == nullptr) return;
  stream_->tls.reset(SSL_new(tls->native_->context.get()));
  SSL* session = stream_->tls.get();
  BIO* bio = session != nullptr ? BIO_new(wire_method()) : nullptr;
  if (bio == nullptr) fail(tls_reason());
  BIO_set_data(bio, &stream_->wire);
  BIO_set_init(bio, 1);
  SSL_set_bio(session, bio, bio);
  if (side == Side::kServer) {
    SSL_set_accept_state(session);
    return;
  }
  SSL_set_connect_state(session);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) return;
  if (host.empty() || SSL_set1_host(session, host.c_str()) != 1) fail("it has no name to check");
  SSL_set_tlsext_host_name(session, host.c_str());
}

Socket::~Socket() = default;

std::string Socket::peer_name() const {
  const std::scoped_lock lock(stream_->mutex);
  const X509* peer = stream_->tls ? SSL_get0_peer_certificate(stream_->tls.get()) : nullptr;
  if (peer == nullptr || SSL_get_verify_result(stream_->tls.get()) != X509_V_OK) return {};
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(peer), NID_commonName, name.data(), name.size());
  return name.data();
}

void Socket::fail(std::string_view reason) const {
  if (side_ == Side::kServer) throw Error("client_gone", fmt::format("the client has gone: {}", reason));
  throw Error("unreachable", std::string(reason));
}

Socket::Step Socket::step(int (*call)(Stream&, char*, int), char* bytes, size_t size) {
  const std::scoped_lock lock(stream_->mutex);
  Wire& wire = stream_->wire = {.fd = fd_.get()};
  SSL* tls = stream_->tls.get();
  if (tls != nullptr) ERR_clear_error();
  const int result = call(*stream_, bytes, static_cast<int>(std::min(size, kMostAtOnce)));
  if (closed_) fail("the connection was closed");
  if (result > 0) return {.count = static_cast<size_t>(result)};
  if (wire.needs != 0) return {.needs = wire.needs};
  if (wire.failure != 0) fail(std::generic_category().message(wire.failure));
  // HTTP's own framing shows a message that was cut short, so an end with no word from TLS is an end too.
  if (wire.ended || tls == nullptr || SSL_get_error(tls, result) == SSL_ERROR_ZERO_RETURN) return {};
  const long verdict = SSL_get_verify_result(tls);
  fail(verdict == X509_V_OK ? tls_reason() : X509_verify_cert_error_string(verdict));
}

void Socket::await(short event, Duration limit) const {
  if (!wait_for(fd_.get(), event, limit)) fail("it was silent for " + format_duration(limit));
}

short Socket::try_handshake() {
  const Step done = step(Stream::shake_hands, nullptr, 0);
  if (done.count == 0 && done.needs == 0) fail("the connection ended");
  return done.needs;
}

void Socket::handshake(Duration limit) {
  while (const short event = try_handshake()) await(event, limit);
}

std::optional<size_t> Socket::try_read(std::span<char> buffer) {
  const Step done = step(Stream::read, buffer.data(), buffer.size());
  return done.needs == 0 ? std::optional(done.count) : std::nullopt;
}

bool Socket::has_input() {
  char byte = 0;
  try {
    return step(Stream::peek, &byte, 1).needs == 0;
  } catch (const Error&) {
    return true;
  }
}

std::optional<size_t> Socket::read_some(std::span<char> buffer, Duration limit) {
  const Deadline deadline(limit);
  // Bytes have seldom come already, so to wait first saves a system call.
  for (short needs = stream_->has_buffered() ? 0 : POLLIN; needs == 0 || wait_for(fd_.get(), needs, deadline);) {
    const Step done = step(Stream::read, buffer.data(), buffer.size());
    if (done.needs == 0) return done.count;
    needs = done.needs;
  }
  return std::nullopt;
}

void Socket::write(std::string_view bytes, Duration limit) {
  while (!bytes.empty()) {
    const Step done = step(Stream::write, const_cast<char*>(bytes.data()), bytes.size());
    if (done.needs != 0) {
      await(done.needs, limit);
    } else if (done.count == 0) {
      fail("the connection ended");
    }
    bytes.remove_prefix(done.count);
  }
}

void Socket::end_writing(Duration limit) {
  while (const short event = step(Stream::say_goodbye, nullptr, 0).needs) await(event, limit);
  shutdown(fd_.get(), SHUT_WR);
}

void Socket::close() {
  closed_ = true;
  shutdown(fd_.get(), SHUT_RDWR);
}

size_t SocketDuplex::read_some(std::span<char> buffer) {
  if (!unread_.empty()) {
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.erase(0, count);
    return count;
  }
  if (const auto count = socket_->read_some(buffer, limit_)) return *count;
  socket_->fail("it was silent for " + format_duration(limit_));
}

void tune_socket(int fd) {
  const auto set = [fd](int level, int name, int value) {
    check_errno(setsockopt(fd, level, name, &value, sizeof value), "set up a socket");
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 15);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

}  // namespace space::http
