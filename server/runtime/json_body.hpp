#pragma once

#include <string_view>

#include "support/base/json.hpp"

namespace space::server {

// A value takes two bytes to send and over a hundred to hold, so a limit on bytes is not enough.
// Throws "too_large" or "bad_json".
Json parse_body(std::string_view text, size_t most_values);

}  // namespace space::server
