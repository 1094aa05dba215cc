#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/recipe.hpp"
#include "providers/sdk/schema.hpp"

namespace space::providers {

// A template's `files`. In canonical form each has a `mode`, and its `content` or the digest of its `source`.
Type guest_files();

std::vector<wire::GuestFile> files_of(const Json& files);

// An absolute path in a guest, without doubled or final slashes. Throws "bad_path".
std::string canonical_guest_path(std::string_view text);

}  // namespace space::providers
