#include "support/crypto/stretch.hpp"

#include <openssl/evp.h>

#include <cstdint>

#include "support/base/error.hpp"

namespace space::crypto {

std::string stretched(std::string_view secret, std::string_view salt) {
  constexpr uint64_t kCost = 1 << 14;
  constexpr uint64_t kBlockSize = 8;
  constexpr uint64_t kMostMemory = 64 << 20;
  std::string key(16, '\0');
  if (EVP_PBE_scrypt(secret.data(), secret.size(), reinterpret_cast<const unsigned char*>(salt.data()), salt.size(),
                     kCost, kBlockSize, 1, kMostMemory, reinterpret_cast<unsigned char*>(key.data()),
                     key.size()) != 1) {
    throw Error("crypto", "OpenSSL could not compute scrypt");
  }
  return key;
}

}  // namespace space::crypto
