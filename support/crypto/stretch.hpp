#pragma once

#include <string>
#include <string_view>

namespace space::crypto {

// 16 bytes of scrypt, which takes 16 MiB and tens of milliseconds for each guess. Stored results rely on its costs.
std::string stretched(std::string_view secret, std::string_view salt);

}  // namespace space::crypto
