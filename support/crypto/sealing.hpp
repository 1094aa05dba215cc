#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/base/secret.hpp"

namespace space::crypto {

// Authenticated encryption for what is stored: AES-256-GCM with a random nonce. Any thread may call it.
class SealingKey {
 public:
  static SealingKey generate();
  // Reads 64 hex digits, with any blanks around them. Throws "bad_key", which quotes none of the text.
  static SealingKey parse(std::string_view text);

  // What parse() reads.
  Secret text() const;
  // Tells keys apart, and gives nothing of one away.
  std::string id() const;

  // One line of ASCII, which opens only with this key and the same `context`: say there what the secret is for.
  std::string seal(const Secret& plain, std::string_view context) const;
  // Nothing for another key or context, or if it was altered. Throws "sealed_too_new" for a later release's format.
  std::optional<Secret> open(std::string_view sealed, std::string_view context) const;

 private:
  explicit SealingKey(std::string bytes) : bytes_(std::move(bytes)) {}

  Secret bytes_;
};

}  // namespace space::crypto
