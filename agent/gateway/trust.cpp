#include "agent/gateway/trust.hpp"

#include <openssl/x509v3.h>

#include <cstdlib>
#include <map>
#include <new>
#include <optional>

#include "agent/gateway/openssl_internal.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"

namespace space::gateway {
namespace {

constexpr size_t kMaxStores = 64;

}  // namespace

std::string read_system_roots() {
  const char* named = std::getenv(X509_get_default_cert_file_env());
  try {
    return read_file(named != nullptr && *named != '\0' ? named : X509_get_default_cert_file());
  } catch (const Error& error) {
    log::warning("only servers that a rule's `ca` vouches for can be reached over TLS: {}", error.cause());
    return "";
  }
}

struct Trust::State {
  X509_STORE* store_with(const std::string& also) {
    if (const auto found = stores.find(also); found != stores.end()) return found->second.get();
    if (!roots) roots = read_certificates(std::exchange(roots_pem, {}));
    Owned<X509_STORE> store(X509_STORE_new());
    if (!store) throw std::bad_alloc();
    for (const Owned<X509>& root : *roots) X509_STORE_add_cert(store.get(), root.get());
    for (const Owned<X509>& other : read_certificates(also)) X509_STORE_add_cert(store.get(), other.get());
    // A rule may name an intermediate authority, or the server's own certificate.
    X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
    if (stores.size() == kMaxStores) stores.clear();
    return stores.emplace(also, std::move(store)).first->second.get();
  }

  std::string roots_pem;
  std::optional<std::vector<Owned<X509>>> roots;
  Owned<SSL_CTX> context = make_tls_context(TLS_client_method());
  std::map<std::string, Owned<X509_STORE>> stores;
};

Trust::Trust(std::string roots) : state_(std::make_unique<State>()) {
  state_->roots_pem = std::move(roots);
  SSL_CTX_set_verify(state_->context.get(), SSL_VERIFY_PEER, nullptr);
}

Trust::~Trust() = default;

std::unique_ptr<TlsSession> Trust::connect(const std::string& host, const std::string& also,
                                           const std::vector<std::string>& protocols) {
  std::string offer;
  for (const std::string& protocol : protocols) offer += static_cast<char>(protocol.size()) + protocol;
  SSL* session = SSL_new(state_->context.get());
  auto owner = std::make_unique<TlsSession>(session);
  SSL_set_connect_state(session);
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (SSL_set1_verify_cert_store(session, state_->store_with(also)) != 1 ||
      SSL_set_tlsext_host_name(session, host.c_str()) != 1 ||
      X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host.data(), host.size()) != 1 ||
      SSL_set_alpn_protos(session, reinterpret_cast<const unsigned char*>(offer.data()), offer.size()) != 0) {
    throw Error("tls", "cannot start TLS to " + host);
  }
  return owner;
}

}  // namespace space::gateway
