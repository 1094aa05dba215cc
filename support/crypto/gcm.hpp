#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace space::crypto {

// AES-256-GCM on the caller's buffers. One thread may call it, any number of times. Calls throw "crypto".
class Gcm {
 public:
  static constexpr size_t kKeySize = 32;
  static constexpr size_t kNonceSize = 12;
  static constexpr size_t kTagSize = 16;

  struct Terms {
    std::string_view key;
    std::string_view nonce;    // never seal twice with one key and nonce
    std::string_view context;  // is not stored, and must be the same to open
  };

  Gcm();
  ~Gcm();

  // Fills `sealed`, which is kTagSize longer than `plain`, with the ciphertext and the tag. Both may start at one byte.
  void seal(const Terms& terms, std::string_view plain, std::span<char> sealed);
  // Fills `plain`, which is kTagSize shorter than `sealed`. False if the tag is wrong: `plain` must then not be used.
  [[nodiscard]] bool open(const Terms& terms, std::string_view sealed, std::span<char> plain);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::crypto
