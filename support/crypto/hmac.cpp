#include "support/crypto/hmac.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "support/base/error.hpp"

namespace space::crypto {

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string code(32, '\0');
  hmac_sha256(key, message, std::span<char, 32>(code.data(), code.size()));
  return code;
}

void hmac_sha256(std::string_view key, std::string_view message, std::span<char, 32> code) {
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(),
           reinterpret_cast<unsigned char*>(code.data()), nullptr) == nullptr) {
    throw Error("crypto", "OpenSSL could not compute HMAC-SHA256");
  }
}

}  // namespace space::crypto
