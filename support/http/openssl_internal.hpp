#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>

#include "support/http/tls_context.hpp"

namespace space::http {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct TlsContext::Native {
  Owned<SSL_CTX> context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  std::string ca_fingerprint;
};

// OpenSSL's words for this thread's last failure, which it then forgets.
std::string tls_reason();

}  // namespace space::http
