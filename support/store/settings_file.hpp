#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace space::store {

// The lines of a small file whose meaning is all in ASCII, however an editor has saved it: with a byte order mark, in
// UTF-16, or with any kind of line break. Nothing if it is missing. Throws "bad_file" for what is no regular file, and
// "too_large" past 1 MiB.
std::optional<std::vector<std::string>> read_settings_file(const std::filesystem::path& path);

}  // namespace space::store
