#include "support/crypto/sealing.hpp"

#include <charconv>

#include "support/base/error.hpp"
#include "support/base/text.hpp"
#include "support/crypto/gcm.hpp"
#include "support/crypto/hash.hpp"

namespace space::crypto {
namespace {

// A sealed text is its version, a colon, and the base64 of the nonce, the ciphertext and the tag.
constexpr int64_t kVersion = 1;
constexpr size_t kIdDigits = 16;

unsigned char* raw(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string decoded_or_empty(std::string_view base64) {
  try {
    return from_base64(base64);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

SealingKey SealingKey::generate() { return SealingKey(random_bytes(Gcm::kKeySize)); }

SealingKey SealingKey::parse(std::string_view text) {
  text = trim(text);
  if (text.size() != 2 * Gcm::kKeySize || text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    throw Error("bad_key", "a key is 64 hexadecimal digits, and this is not");
  }
  std::string bytes(Gcm::kKeySize, '\0');
  for (size_t index = 0; index < Gcm::kKeySize; ++index) {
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
  const std::string nonce = random_bytes(Gcm::kNonceSize);
  std::string body(plain.reveal().size() + Gcm::kTagSize, '\0');
  Gcm().seal({.key = bytes_.reveal(), .nonce = nonce, .context = context}, plain.reveal(), body);
  return std::to_string(kVersion) + ':' + to_base64(nonce + body);
}

std::optional<Secret> SealingKey::open(std::string_view sealed, std::string_view context) const {
  const size_t colon = sealed.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto version = parse_integer(sealed.substr(0, colon));
  if (version > kVersion) throw Error("sealed_too_new", "a newer release of space has sealed this", "upgrade space");
  const std::string bytes = decoded_or_empty(sealed.substr(colon + 1));
  if (version != kVersion || bytes.size() < Gcm::kNonceSize + Gcm::kTagSize) return std::nullopt;
  const std::string_view nonce = std::string_view(bytes).substr(0, Gcm::kNonceSize);
  const std::string_view body = std::string_view(bytes).substr(Gcm::kNonceSize);
  std::string plain(body.size() - Gcm::kTagSize, '\0');
  if (!Gcm().open({.key = bytes_.reveal(), .nonce = nonce, .context = context}, body, plain)) return std::nullopt;
  return Secret(std::move(plain));
}

}  // namespace space::crypto
