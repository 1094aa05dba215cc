#pragma once

#include <span>
#include <string>
#include <string_view>

namespace space::crypto {

// Its 32 bytes.
std::string hmac_sha256(std::string_view key, std::string_view message);
// Into the caller's buffer.
void hmac_sha256(std::string_view key, std::string_view message, std::span<char, 32> code);

}  // namespace space::crypto
