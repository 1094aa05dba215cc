#include "support/crypto/sealing.hpp"

#include <openssl/evp.h>

#include <charconv>
#include <memory>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/hash.hpp"

namespace space::crypto {
namespace {

// A sealed text is its version, a colon, and the base64 of the nonce, the ciphertext and the tag.
constexpr int64_t kVersion = 1;
constexpr size_t kKeySize = 32;
constexpr size_t kNonceSize = 12;
constexpr size_t kTagSize = 16;
constexpr size_t kIdDigits = 16;

unsigned char* raw(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* raw(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

void require(int result) {
  if (result != 1) throw Error("crypto", "OpenSSL could not use AES-256-GCM");
}

class Cipher {
 public:
  enum class Way { kOpen, kSeal };

  Cipher(Way way, std::string_view key, std::string_view nonce, std::string_view context) {
    require(EVP_CipherInit_ex(state_.get(), EVP_aes_256_gcm(), nullptr, raw(key), raw(nonce), static_cast<int>(way)));
    add(nullptr, context);
  }

  std::string convert(std::string_view input) {
    std::string output(input.size(), '\0');
    add(raw(output), input);
    return output;
  }

  std::string make_tag() {
    std::string tag(kTagSize, '\0');
    require(finish());
    require(EVP_CIPHER_CTX_ctrl(state_.get(), EVP_CTRL_AEAD_GET_TAG, kTagSize, tag.data()));
    return tag;
  }

  bool has_tag(std::string tag) {
    require(EVP_CIPHER_CTX_ctrl(state_.get(), EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()));
    return finish() == 1;
  }

 private:
  void add(unsigned char* output, std::string_view input) {
    if (input.empty()) return;
    int size = 0;
    require(EVP_CipherUpdate(state_.get(), output, &size, raw(input), static_cast<int>(input.size())));
  }

  int finish() {
    unsigned char unused = 0;
    int size = 0;
    return EVP_CipherFinal_ex(state_.get(), &unused, &size);
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> state_{EVP_CIPHER_CTX_new(), &EVP_CIPHER_CTX_free};
};

std::string decoded_or_empty(std::string_view base64) {
  try {
    return from_base64(base64);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

SealingKey SealingKey::generate() { return SealingKey(random_bytes(kKeySize)); }

SealingKey SealingKey::parse(std::string_view text) {
  text = trim(text);
  if (text.size() != 2 * kKeySize || text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    throw Error("bad_key", "a key is 64 hexadecimal digits, and this is not");
  }
  std::string bytes(kKeySize, '\0');
  for (size_t index = 0; index < kKeySize; ++index) {
    const std::string_view digits = text.substr(2 * index, 2);
    std::from_chars(digits.data(), digits.data() + digits.size(), raw(bytes)[index], 16);
  }
  return SealingKey(std::move(bytes));
}

Secret SealingKey::text() const { return Secret(to_hex(bytes_.reveal())); }

std::string SealingKey::id() const {
  const std::string digest = digest_of("the id of a sealing key\n" + bytes_.reveal());
  return digest.substr(digest.size() - kIdDigits);
}

std::string SealingKey::seal(const Secret& plain, std::string_view context) const {
  const std::string nonce = random_bytes(kNonceSize);
  Cipher cipher(Cipher::Way::kSeal, bytes_.reveal(), nonce, context);
  const std::string body = cipher.convert(plain.reveal());
  return std::to_string(kVersion) + ':' + to_base64(nonce + body + cipher.make_tag());
}

std::optional<Secret> SealingKey::open(std::string_view sealed, std::string_view context) const {
  const size_t colon = sealed.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto version = parse_integer(sealed.substr(0, colon));
  if (version > kVersion) throw Error("sealed_too_new", "a newer release of space has sealed this", "upgrade space");
  const std::string bytes = decoded_or_empty(sealed.substr(colon + 1));
  if (version != kVersion || bytes.size() < kNonceSize + kTagSize) return std::nullopt;
  Cipher cipher(Cipher::Way::kOpen, bytes_.reveal(), bytes.substr(0, kNonceSize), context);
  Secret plain(cipher.convert(bytes.substr(kNonceSize, bytes.size() - kNonceSize - kTagSize)));
  if (!cipher.has_tag(bytes.substr(bytes.size() - kTagSize))) return std::nullopt;
  return plain;
}

}  // namespace space::crypto
