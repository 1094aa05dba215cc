#include "support/http/system_roots.hpp"

#include <dlfcn.h>
#include <openssl/ssl.h>

namespace space::http {
namespace {

thread_local bool skipping = false;

}  // namespace

SkipSystemRoots::SkipSystemRoots(bool on) { skipping = on; }

SkipSystemRoots::~SkipSystemRoots() { skipping = false; }

}  // namespace space::http

// The dynamic linker finds this before OpenSSL's own. It only saves time: which roots are trusted does not rest on it.
extern "C" int SSL_CTX_set_default_verify_paths(SSL_CTX* context) {
  if (space::http::skipping) return 1;
  static const auto original =
      reinterpret_cast<int (*)(SSL_CTX*)>(dlsym(RTLD_NEXT, "SSL_CTX_set_default_verify_paths"));
  return original(context);
}
