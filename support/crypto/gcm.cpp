#include "support/crypto/gcm.hpp"

#include <openssl/evp.h>

#include <array>

#include "support/base/error.hpp"

namespace space::crypto {
namespace {

enum class Way { kOpen, kSeal };

const unsigned char* raw(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

void require(bool worked) {
  if (!worked) throw Error("crypto", "OpenSSL could not use AES-256-GCM");
}

}  // namespace

struct Gcm::State {
  void begin(Way way, const Terms& terms) const {
    require(terms.key.size() == kKeySize && terms.nonce.size() == kNonceSize);
    require(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, raw(terms.key), raw(terms.nonce),
                              static_cast<int>(way)) == 1);
    add(terms.context, nullptr);
  }

  void add(std::string_view input, char* output) const {
    if (input.empty()) return;
    int count = 0;
    require(EVP_CipherUpdate(cipher.get(), reinterpret_cast<unsigned char*>(output), &count, raw(input),
                             static_cast<int>(input.size())) == 1);
  }

  bool end() const {
    std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> nothing{};
    int count = 0;
    return EVP_CipherFinal_ex(cipher.get(), nothing.data(), &count) == 1;
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
};

Gcm::Gcm() : state_(std::make_unique<State>()) { require(state_->cipher != nullptr); }

Gcm::~Gcm() = default;

void Gcm::seal(const Terms& terms, std::string_view plain, std::span<char> sealed) {
  require(sealed.size() == plain.size() + kTagSize);
  state_->begin(Way::kSeal, terms);
  state_->add(plain, sealed.data());
  require(state_->end());
  require(EVP_CIPHER_CTX_ctrl(state_->cipher.get(), EVP_CTRL_AEAD_GET_TAG, kTagSize, sealed.last(kTagSize).data()) ==
          1);
}

bool Gcm::open(const Terms& terms, std::string_view sealed, std::span<char> plain) {
  require(sealed.size() == plain.size() + kTagSize);
  std::array<char, kTagSize> tag{};
  sealed.copy(tag.data(), tag.size(), plain.size());
  state_->begin(Way::kOpen, terms);
  state_->add(sealed.substr(0, plain.size()), plain.data());
  require(EVP_CIPHER_CTX_ctrl(state_->cipher.get(), EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) == 1);
  return state_->end();
}

}  // namespace space::crypto
