#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string_view>
#include <vector>

namespace space::gateway {

struct OpenSslFree {
  void operator()(BIO* object) const { BIO_free(object); }
  void operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
  void operator()(SSL_CTX* object) const { SSL_CTX_free(object); }
  void operator()(X509* object) const { X509_free(object); }
  void operator()(X509_STORE* object) const { X509_STORE_free(object); }
};

template <typename T>
using Owned = std::unique_ptr<T, OpenSslFree>;

// With what both sides of the gateway share: TLS 1.2 or later, no renegotiation, and no session kept.
Owned<SSL_CTX> make_tls_context(const SSL_METHOD* method);
Owned<BIO> pem_reader(std::string_view pem);
// Up to the first that is damaged.
std::vector<Owned<X509>> read_certificates(std::string_view pem);

}  // namespace space::gateway
