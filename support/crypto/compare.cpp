#include "support/crypto/compare.hpp"

#include <openssl/crypto.h>

namespace space::crypto {

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace space::crypto
