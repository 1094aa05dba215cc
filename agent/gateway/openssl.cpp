#include <openssl/err.h>
#include <openssl/pem.h>

#include <new>

#include "agent/gateway/openssl_internal.hpp"
#include "support/base/error.hpp"

namespace space::gateway {

Owned<SSL_CTX> make_tls_context(const SSL_METHOD* method) {
  Owned<SSL_CTX> context(SSL_CTX_new(method));
  if (!context) throw Error("tls", "cannot start OpenSSL");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  return context;
}

Owned<BIO> pem_reader(std::string_view pem) {
  Owned<BIO> reader(BIO_new_mem_buf(pem.empty() ? "" : pem.data(), static_cast<int>(pem.size())));
  if (!reader) throw std::bad_alloc();
  return reader;
}

std::vector<Owned<X509>> read_certificates(std::string_view pem) {
  const Owned<BIO> reader = pem_reader(pem);
  std::vector<Owned<X509>> certificates;
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, nullptr, nullptr)) certificates.emplace_back(next);
  ERR_clear_error();
  return certificates;
}

}  // namespace space::gateway
