#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/keys/keyring.hpp"

namespace space::agent::archive {

// Compresses with zstd and encrypts with AES-256-GCM. Each object has a key of its own, derived from the data key and a
// label that is never used again, and a piece's nonce is its offset there. So a piece opens only in its own place.
// One thread may call it.
class Cipher {
 public:
  explicit Cipher(keys::DataKey key);
  ~Cipher();

  // Appends to the object. `context` is not stored, and must be the same to open it.
  void seal(const std::string& label, std::string_view plain, std::string& object, std::string_view context = {});
  // Nothing if it was altered or moved, or is larger than `limit`. The result lasts until the next call.
  std::optional<std::string_view> open(const std::string& label, uint64_t offset, std::string_view sealed, size_t limit,
                                       std::string_view context = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::agent::archive
