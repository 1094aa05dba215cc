#include "agent/archive/cipher.hpp"

#include <zstd.h>

#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "support/base/error.hpp"
#include "support/crypto/gcm.hpp"
#include "support/crypto/hmac.hpp"

namespace space::agent::archive {
namespace {

using crypto::Gcm;

constexpr int kLevel = 1;

void require(bool worked) {
  if (!worked) throw Error("internal", "cannot compress a chunk");
}

// Buffers only grow, since a resize fills what it adds.
std::span<char> room_for(std::string& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return std::span(buffer).first(size);
}

// The key of an object, and the nonce of one piece of it.
class PieceKey {
 public:
  PieceKey(const keys::DataKey& key, const std::string& label, uint64_t offset) {
    crypto::hmac_sha256(key.bytes.reveal(), label, key_);
    for (size_t index = 0; index < sizeof offset; ++index) nonce_.at(index) = static_cast<char>(offset >> (8 * index));
  }
  ~PieceKey() { explicit_bzero(key_.data(), key_.size()); }

  // They point into it.
  Gcm::Terms terms(std::string_view context) const {
    return {.key = {key_.data(), key_.size()}, .nonce = {nonce_.data(), nonce_.size()}, .context = context};
  }

 private:
  std::array<char, Gcm::kKeySize> key_{};
  std::array<char, Gcm::kNonceSize> nonce_{};
};

}  // namespace

struct Cipher::State {
  keys::DataKey key;
  Gcm gcm;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> expander{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string compressed;
  std::string plain;
};

Cipher::Cipher(keys::DataKey key) : state_(std::make_unique<State>()) {
  state_->key = std::move(key);
  require(state_->compressor && state_->expander);
}

Cipher::~Cipher() = default;

void Cipher::seal(const std::string& label, std::string_view plain, std::string& object, std::string_view context) {
  const std::span<char> room = room_for(state_->compressed, ZSTD_compressBound(plain.size()) + Gcm::kTagSize);
  const size_t size = ZSTD_compressCCtx(state_->compressor.get(), room.data(), room.size() - Gcm::kTagSize,
                                        plain.data(), plain.size(), kLevel);
  require(ZSTD_isError(size) == 0);
  const PieceKey key(state_->key, label, object.size());
  state_->gcm.seal(key.terms(context), {room.data(), size}, room.first(size + Gcm::kTagSize));
  object.append(room.data(), size + Gcm::kTagSize);
}

std::optional<std::string_view> Cipher::open(const std::string& label, uint64_t offset, std::string_view sealed,
                                             size_t limit, std::string_view context) {
  if (sealed.size() <= Gcm::kTagSize) return std::nullopt;
  const std::span<char> compressed = room_for(state_->compressed, sealed.size() - Gcm::kTagSize);
  const PieceKey key(state_->key, label, offset);
  if (!state_->gcm.open(key.terms(context), sealed, compressed)) return std::nullopt;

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
