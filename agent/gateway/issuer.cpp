#include "agent/gateway/issuer.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <map>

#include "agent/gateway/openssl_internal.hpp"
#include "support/base/error.hpp"
#include "support/crypto/certificates.hpp"

namespace space::gateway {
namespace {

struct Leaf {
  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
  Issuer::WallTime made;
  Issuer::WallTime used;
};

void require(bool done, const char* fault) {
  ERR_clear_error();
  if (!done) throw Error("bad_certificate", fault);
}

Owned<EVP_PKEY> read_key(std::string_view pem) {
  return Owned<EVP_PKEY>(PEM_read_bio_PrivateKey(pem_reader(pem).get(), nullptr, nullptr, nullptr));
}

// The choice was made from this same hello, so the client has offered it.
int agree_to_protocol(SSL* session, const unsigned char** name, unsigned char* size, const unsigned char* /*offered*/,
                      unsigned /*offered_size*/, void* /*argument*/) {
  const auto* chosen = static_cast<const std::string_view*>(SSL_get_app_data(session));
  if (chosen == nullptr) return SSL_TLSEXT_ERR_NOACK;
  *name = reinterpret_cast<const unsigned char*>(chosen->data());
  *size = static_cast<unsigned char>(chosen->size());
  return SSL_TLSEXT_ERR_OK;
}

// A TLS 1.2 client that lists no signature algorithms, as BusyBox's wget does not, takes only SHA-1. Nobody stands
// between a guest and its gateway to profit by that, and the server's side is as strict as ever.
int suit_old_client(SSL* session, int* /*alert*/, void* /*argument*/) {
  const unsigned char* extension = nullptr;
  size_t size = 0;
  if (SSL_client_hello_get0_ext(session, TLSEXT_TYPE_signature_algorithms, &extension, &size) != 1) {
    SSL_set_security_level(session, 0);
    SSL_set1_sigalgs_list(session, "ECDSA+SHA1");
  }
  return SSL_CLIENT_HELLO_SUCCESS;
}

}  // namespace

struct Issuer::State {
  Leaf make_leaf(const std::string& host, WallTime now) const {
    const auto made = crypto::issue_certificate(
        authority, {.name = host, .hosts = {host}, .lifetime = kLifetime, .as_old_as_authority = true});
    return {std::move(read_certificates(made.certificate).at(0)), read_key(made.key), now};
  }

  crypto::Certified authority;
  Owned<SSL_CTX> context = make_tls_context(TLS_server_method());
  std::map<std::string, Leaf> leaves;
};

Issuer::Issuer(const std::string& chain, const Secret& key) : state_(std::make_unique<State>()) {
  state_->authority = {chain, key.reveal()};
  auto certificates = read_certificates(chain);
  const Owned<EVP_PKEY> parsed = read_key(key.reveal());
  require(!certificates.empty() && parsed && X509_check_private_key(certificates[0].get(), parsed.get()) == 1,
          "the authority's certificate and key are not a pair");
  SSL_CTX* context = state_->context.get();
  for (Owned<X509>& certificate : certificates) SSL_CTX_add_extra_chain_cert(context, certificate.release());
  SSL_CTX_set_alpn_select_cb(context, agree_to_protocol, nullptr);
  SSL_CTX_set_client_hello_cb(context, suit_old_client, nullptr);
}

Issuer::~Issuer() = default;

bool Issuer::has_certificate(const std::string& host, WallTime now) const {
  const auto found = state_->leaves.find(host);
  // The node's clock may also have been put back.
  return found != state_->leaves.end() && std::chrono::abs(now - found->second.made) < kRenewAfter;
}

std::unique_ptr<TlsSession> Issuer::accept(const std::string& host, std::string_view protocol, WallTime now) {
  auto& leaves = state_->leaves;
  if (!has_certificate(host, now)) {
    if (leaves.size() == kMaxCertificates && !leaves.contains(host)) {
      leaves.erase(std::ranges::min_element(leaves, {}, [](const auto& entry) { return entry.second.used; }));
    }
    leaves.insert_or_assign(host, state_->make_leaf(host, now));
  }
  Leaf& leaf = leaves.at(host);
  leaf.used = now;

  SSL* session = SSL_new(state_->context.get());
  auto owner = std::make_unique<TlsSession>(session);
  SSL_set_accept_state(session);
  require(SSL_use_cert_and_key(session, leaf.certificate.get(), leaf.key.get(), nullptr, 1) == 1,
          "cannot use a certificate that was just made");
  if (!protocol.empty())
    SSL_set_app_data(session, const_cast<std::string_view*>(protocol == kHttp2 ? &kHttp2 : &kHttp1));
  return owner;
}

}  // namespace space::gateway
