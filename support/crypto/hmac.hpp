#pragma once

#include <string>
#include <string_view>

namespace space::crypto {

// Its 32 bytes.
std::string hmac_sha256(std::string_view key, std::string_view message);

}  // namespace space::crypto
