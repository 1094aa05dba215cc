#pragma once

#include <string_view>

namespace space::server {

// Whether its `..` lead above where it starts: the root, or the working folder. Links are the guest's to follow.
bool climbs_out(std::string_view path);

// Throws "bad_path" for a path in a guest that is empty, is too long, holds a NUL or climbs out.
void check_path(std::string_view path);

}  // namespace space::server
