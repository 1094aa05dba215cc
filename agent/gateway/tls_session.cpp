#include "agent/gateway/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <new>

namespace space::gateway {
namespace {

constexpr size_t kRecordOverhead = 64;

TlsSession::Ends& ends_of(BIO* bio) { return *static_cast<TlsSession::Ends*>(BIO_get_data(bio)); }

int read_received(BIO* bio, char* bytes, size_t size, size_t* count) {
  std::string_view& received = ends_of(bio).received;
  BIO_clear_retry_flags(bio);
  if (received.empty()) {
    BIO_set_retry_read(bio);
    return 0;
  }
  *count = received.copy(bytes, size);
  received.remove_prefix(*count);
  return 1;
}

int write_wire(BIO* bio, const char* bytes, size_t size, size_t* count) {
  try {
    ends_of(bio).wire->append({bytes, size});
  } catch (const std::bad_alloc&) {
    return 0;
  }
  *count = size;
  return 1;
}

// Many records then share one system call, in both directions.
const BIO_METHOD* memory_ends() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "gateway");
    BIO_meth_set_read_ex(made, read_received);
    BIO_meth_set_write_ex(made, write_wire);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

}  // namespace

TlsSession::TlsSession(ssl_st* session) : session_(session) {
  BIO* bio = session != nullptr ? BIO_new(memory_ends()) : nullptr;
  if (bio == nullptr) {
    SSL_free(session);
    throw std::bad_alloc();
  }
  BIO_set_data(bio, &ends_);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_, bio, bio);
}

TlsSession::~TlsSession() { SSL_free(session_); }

void TlsSession::decrypt(std::string_view received, Buffer& plain, Buffer& wire) {
  if (state_ == State::kClosed || state_ == State::kFailed) return;
  ends_ = {received, &wire};
  int result = 1;
  do {
    const auto room = plain.room(ends_.received.size() + 1);
    size_t count = 0;
    result = SSL_read_ex(session_, room.data(), room.size(), &count);
    if (result == 1) plain.commit(count);
  } while (result == 1 && (!ends_.received.empty() || SSL_pending(session_) > 0));

  if (state_ == State::kShakingHands && SSL_is_init_finished(session_) == 1) state_ = State::kOpen;
  if (result == 1 || (ends_.received.empty() && SSL_want_read(session_))) return;
  if (state_ == State::kOpen && SSL_get_error(session_, result) == SSL_ERROR_ZERO_RETURN) {
    state_ = State::kClosed;
  } else {
    fail();
  }
}

void TlsSession::encrypt(std::string_view plain, Buffer& wire) {
  if (state_ == State::kFailed) return;
  ends_ = {{}, &wire};
  wire.room(plain.size() + ((1 + (plain.size() / kRecordBytes)) * kRecordOverhead));
  size_t count = 0;
  if (SSL_write_ex(session_, plain.data(), plain.size(), &count) != 1) fail();
}

void TlsSession::close(Buffer& wire) {
  if (state_ != State::kOpen && state_ != State::kClosed) return;
  ends_ = {{}, &wire};
  if (SSL_shutdown(session_) < 0) ERR_clear_error();
}

std::string_view TlsSession::protocol() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(session_, &name, &size);
  return {reinterpret_cast<const char*>(name), size};
}

bool TlsSession::distrusts_peer() const { return SSL_get_verify_result(session_) != X509_V_OK; }

void TlsSession::fail() {
  const char* reason = distrusts_peer() ? X509_verify_cert_error_string(SSL_get_verify_result(session_))
                                        : ERR_reason_error_string(ERR_peek_last_error());
  failure_ = reason != nullptr ? reason : "a fault in TLS";
  state_ = State::kFailed;
  ERR_clear_error();
}

}  // namespace space::gateway
