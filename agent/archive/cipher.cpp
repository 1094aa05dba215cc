#include "agent/archive/cipher.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "support/base/error.hpp"

namespace space::agent::archive {
namespace {

constexpr int kLevel = 1;
constexpr int kTagSize = 16;

void require(bool worked) {
  if (!worked) throw Error("internal", "cannot compress or encrypt a chunk");
}

// OpenSSL takes bytes as unsigned.
const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_of(std::span<char> room) { return reinterpret_cast<unsigned char*>(room.data()); }

// Buffers only grow, since a resize fills what it adds.
std::span<char> room_for(std::string& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return std::span(buffer).first(size);
}

}  // namespace

struct Cipher::State {
  void begin(const std::string& label, uint64_t offset, std::string_view context, bool sealing) const {
    std::array<unsigned char, 32> derived{};
    const std::string& secret = key.bytes.reveal();
    require(HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), bytes_of(label), label.size(),
                 derived.data(), nullptr) != nullptr);
    std::array<unsigned char, 12> nonce{};
    for (size_t index = 0; index < sizeof offset; ++index) nonce.at(index) = (offset >> (8 * index)) & 0xff;
    require(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, derived.data(), nonce.data(),
                              sealing ? 1 : 0) == 1);
    OPENSSL_cleanse(derived.data(), derived.size());
    if (!context.empty()) run(context, {});
  }

  void run(std::string_view in, std::span<char> out) const {
    int count = 0;
    require(EVP_CipherUpdate(cipher.get(), room_of(out), &count, bytes_of(in), static_cast<int>(in.size())) == 1);
  }

  bool end() const {
    std::array<unsigned char, EVP_MAX_BLOCK_LENGTH> nothing{};
    int count = 0;
    return EVP_CipherFinal_ex(cipher.get(), nothing.data(), &count) == 1;
  }

  keys::DataKey key;
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> expander{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string compressed;
  std::string plain;
};

Cipher::Cipher(keys::DataKey key) : state_(std::make_unique<State>()) {
  state_->key = std::move(key);
  require(state_->cipher && state_->compressor && state_->expander);
}

Cipher::~Cipher() = default;

void Cipher::seal(const std::string& label, std::string_view plain, std::string& object, std::string_view context) {
  const std::span<char> room = room_for(state_->compressed, ZSTD_compressBound(plain.size()) + kTagSize);
  const size_t size = ZSTD_compressCCtx(state_->compressor.get(), room.data(), room.size() - kTagSize, plain.data(),
                                        plain.size(), kLevel);
  require(ZSTD_isError(size) == 0);
  state_->begin(label, object.size(), context, true);
  state_->run({room.data(), size}, room);
  require(state_->end());
  require(EVP_CIPHER_CTX_ctrl(state_->cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, room.subspan(size).data()) == 1);
  object.append(room.data(), size + kTagSize);
}

std::optional<std::string_view> Cipher::open(const std::string& label, uint64_t offset, std::string_view sealed,
                                             size_t limit, std::string_view context) {
  if (sealed.size() <= kTagSize) return std::nullopt;
  std::array<char, kTagSize> tag{};
  std::ranges::copy(sealed.substr(sealed.size() - kTagSize), tag.begin());
  sealed.remove_suffix(kTagSize);
  const std::span<char> compressed = room_for(state_->compressed, sealed.size());
  state_->begin(label, offset, context, false);
  state_->run(sealed, compressed);
  require(EVP_CIPHER_CTX_ctrl(state_->cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) == 1);
  if (!state_->end()) return std::nullopt;

  // zstd's words for "unknown" and "malformed" are above any limit.
  const uint64_t size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size > limit) return std::nullopt;
  const std::span<char> plain = room_for(state_->plain, size);
  if (ZSTD_decompressDCtx(state_->expander.get(), plain.data(), size, compressed.data(), compressed.size()) != size) {
    return std::nullopt;
  }
  return std::string_view(plain.data(), size);
}

}  // namespace space::agent::archive
