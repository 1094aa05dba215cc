#include "agent/gateway/tls_hello.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "support/base/error.hpp"
#include "support/policy/policy.hpp"

namespace space::gateway {
namespace {

// Encrypted Client Hello, and its forerunner.
constexpr std::array<unsigned, 2> kEncryptedHelloTypes{0xfe0d, 0xffce};
constexpr size_t kMaxProtocols = 32;

// After the list's length in two bytes, each name comes after its own in one. The handshake refuses a damaged list.
std::vector<std::string> protocols_in(const unsigned char* extension, size_t size) {
  std::vector<std::string> names;
  for (size_t at = 2; at < size && extension[at] < size - at && names.size() < kMaxProtocols; at += 1 + extension[at]) {
    names.emplace_back(reinterpret_cast<const char*>(extension) + at + 1, extension[at]);
  }
  return names;
}

// The extension is a list, and a server might choose another entry than we did, so it must hold exactly one:
// the list's length in two bytes, the type 0, the name's length in two bytes, and the name.
std::optional<std::string> only_name_in(const unsigned char* extension, size_t size) {
  constexpr size_t kBeforeName = 5;
  const auto length_at = [&](size_t offset) { return (size_t{extension[offset]} << 8U) | extension[offset + 1]; };
  if (size < kBeforeName || length_at(0) != size - 2 || extension[2] != TLSEXT_NAMETYPE_host_name ||
      length_at(3) != size - kBeforeName) {
    return std::nullopt;
  }
  return policy::canonical_host({reinterpret_cast<const char*>(extension) + kBeforeName, size - kBeforeName});
}

int on_hello(SSL* session, int* /*alert*/, void* /*argument*/) {
  auto& hello = *static_cast<std::optional<TlsHello>*>(SSL_get_app_data(session));
  const unsigned char* extension = nullptr;
  size_t size = 0;
  if (SSL_client_hello_get0_ext(session, TLSEXT_TYPE_server_name, &extension, &size) != 1) {
    hello = {.refusal = "the TLS hello names no server"};
  } else if (auto name = only_name_in(extension, size)) {
    hello = {.host = std::move(*name)};
  } else {
    hello = {.refusal = "the server in the TLS hello is not one host name"};
  }
  if (SSL_client_hello_get0_ext(session, TLSEXT_TYPE_application_layer_protocol_negotiation, &extension, &size) == 1) {
    hello->protocols = protocols_in(extension, size);
  }
  for (const unsigned type : kEncryptedHelloTypes) {
    hello->encrypted |= SSL_client_hello_get0_ext(session, type, &extension, &size) == 1;
  }
  return SSL_CLIENT_HELLO_RETRY;  // stops the handshake here
}

SSL_CTX* shared_context() {
  static SSL_CTX* const context = [] {
    SSL_CTX* made = SSL_CTX_new(TLS_server_method());
    if (made == nullptr) throw Error("tls", "cannot start OpenSSL");
    SSL_CTX_set_client_hello_cb(made, on_hello, nullptr);
    // OpenSSL shows only the extensions that it knows of.
    for (const unsigned type : kEncryptedHelloTypes) {
      SSL_CTX_add_custom_ext(made, type, SSL_EXT_CLIENT_HELLO, nullptr, nullptr, nullptr, nullptr, nullptr);
    }
    return made;
  }();
  return context;
}

}  // namespace

struct TlsHelloReader::State {
  std::unique_ptr<SSL, decltype(&SSL_free)> session{SSL_new(shared_context()), SSL_free};
  std::optional<TlsHello> hello;
  size_t fed = 0;
};

void TlsHelloReader::prepare() { shared_context(); }

TlsHelloReader::TlsHelloReader() : state_(std::make_unique<State>()) {
  if (!state_->session) throw std::bad_alloc();
  SSL_set_bio(state_->session.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
  SSL_set_app_data(state_->session.get(), &state_->hello);
}

TlsHelloReader::~TlsHelloReader() = default;

std::optional<TlsHello> TlsHelloReader::feed(std::string_view bytes) {
  SSL* session = state_->session.get();
  bytes = bytes.substr(0, kMaxTlsHello - state_->fed);
  state_->fed += bytes.size();
  BIO_write(SSL_get_rbio(session), bytes.data(), static_cast<int>(bytes.size()));
  ERR_clear_error();
  const int status = SSL_get_error(session, SSL_accept(session));
  ERR_clear_error();
  if (state_->hello) return state_->hello;
  if (status != SSL_ERROR_WANT_READ) return TlsHello{.refusal = "the TLS hello is malformed"};
  if (state_->fed == kMaxTlsHello) return TlsHello{.refusal = "the TLS hello is too long"};
  return std::nullopt;
}

}  // namespace space::gateway
