#pragma once

#include <optional>
#include <string_view>

#include "server/runtime/files.hpp"

namespace space::server {

// Reads a Range header that names one range of bytes. Nothing for any other, which RFC 9110 lets a server pass over.
std::optional<Part> parse_range(std::string_view header);

}  // namespace space::server
