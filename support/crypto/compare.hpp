#pragma once

#include <string_view>

namespace space::crypto {

// Its time does not tell where they differ.
bool same_secret(std::string_view one, std::string_view other);

}  // namespace space::crypto
