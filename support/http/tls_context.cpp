#include "support/http/tls_context.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>
#include <span>
#include <vector>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/http/openssl_internal.hpp"

namespace space::http {
namespace {

void require(bool usable) {
  if (usable) return;
  throw Error("bad_certificate", "cannot use the TLS files: " + tls_reason(),
              "give a certificate, its key with no passphrase, and the CA's certificate, each in PEM");
}

Owned<BIO> reader_of(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all};
}

// Without it, OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

std::vector<Owned<X509>> certificates_in(const std::string& pem) {
  const Owned<BIO> reader = reader_of(pem);
  std::vector<Owned<X509>> certificates;
  while (X509* one = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(one, X509_free);
  }
  require(!certificates.empty());
  ERR_clear_error();
  return certificates;
}

void use_identity(SSL_CTX* context, const Tls& tls) {
  const auto chain = certificates_in(tls.certificate);
  require(SSL_CTX_use_certificate(context, chain.front().get()) == 1);
  for (const auto& above : std::span(chain).subspan(1)) require(SSL_CTX_add1_chain_cert(context, above.get()) == 1);
  const Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(reader_of(tls.key).get(), nullptr, no_passphrase, nullptr),
                            EVP_PKEY_free);
  require(key && SSL_CTX_use_PrivateKey(context, key.get()) == 1 && SSL_CTX_check_private_key(context) == 1);
}

std::string fingerprint_of(const X509* certificate) {
  std::array<char, 32> digest{};
  if (X509_digest(certificate, EVP_sha256(), reinterpret_cast<unsigned char*>(digest.data()), nullptr) != 1) return {};
  return "sha256:" + to_hex({digest.data(), digest.size()});
}

// The usual checks, with the sent certificate that has the fingerprint as the only root.
int verify_by_fingerprint(X509_STORE_CTX* check, void* fingerprint) {
  const Owned<STACK_OF(X509)> roots(sk_X509_new_null(), [](STACK_OF(X509)* stack) { sk_X509_free(stack); });
  STACK_OF(X509)* sent = X509_STORE_CTX_get0_untrusted(check);
  for (int at = 0; at < sk_X509_num(sent); ++at) {
    X509* one = sk_X509_value(sent, at);
    if (fingerprint_of(one) == *static_cast<const std::string*>(fingerprint)) sk_X509_push(roots.get(), one);
  }
  X509_STORE_CTX_set0_trusted_stack(check, roots.get());
  return X509_verify_cert(check) == 1 ? 1 : 0;
}

}  // namespace

std::string tls_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "TLS failed";
}

TlsContext::TlsContext(const Tls& tls, Side side) : native_(std::make_unique<Native>()) {
  SSL_CTX* context = native_->context.get();
  require(context != nullptr);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // With no session to resume, each connection shows its certificate.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  // Or each record would take two reads.
  SSL_CTX_set_read_ahead(context, 1);
  if (side == Side::kServer || !tls.certificate.empty()) use_identity(context, tls);
  if (!tls.ca.empty()) {
    for (const auto& ca : certificates_in(tls.ca)) X509_STORE_add_cert(SSL_CTX_get_cert_store(context), ca.get());
  } else if (!tls.ca_fingerprint.empty()) {
    native_->ca_fingerprint = tls.ca_fingerprint;
    SSL_CTX_set_cert_verify_callback(context, verify_by_fingerprint, &native_->ca_fingerprint);
  } else if (side == Side::kClient) {
    SSL_CTX_set_default_verify_paths(context);
  }
  if (!tls.ca.empty() || side == Side::kClient) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (tls.admits_strangers ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT),
                       nullptr);
  }
}

TlsContext::~TlsContext() = default;

void ServerContexts::use(const Tls& tls, const std::string& host) {
  int (*const choose)(SSL*, int*, void*) = [](SSL* session, int* /*alert*/, void* all) {
    const char* asked = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
    if (const auto named = asked != nullptr ? static_cast<const ServerContexts*>(all)->find(asked) : nullptr) {
      SSL_set_SSL_CTX(session, named->native_->context.get());
      SSL_set_verify(session, SSL_CTX_get_verify_mode(named->native_->context.get()), nullptr);
    }
    return SSL_TLSEXT_ERR_OK;
  };
  const auto made = std::make_shared<const TlsContext>(tls, Side::kServer);
  SSL_CTX_set_tlsext_servername_callback(made->native_->context.get(), choose);
  SSL_CTX_set_tlsext_servername_arg(made->native_->context.get(), this);
  by_host_.lock()->insert_or_assign(host, made);
}

std::shared_ptr<const TlsContext> ServerContexts::find(const std::string& host) const {
  const auto all = by_host_.lock();
  const auto found = all->find(host);
  return found != all->end() ? found->second : nullptr;
}

}  // namespace space::http
