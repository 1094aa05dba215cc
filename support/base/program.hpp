#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace space {

// Where this program stood when it started, even if an upgrade has replaced it since.
const std::filesystem::path& program_path();

// A file that ships with the program, such as "vmlinux". They are in lib/space, beside the program in a build folder
// and beside its bin folder once installed. Throws "missing_file".
std::filesystem::path shipped_file(std::string_view name);

// An environment variable of ours. One that is set but empty is an error, since a pipeline meant it to have a value.
std::optional<std::string> setting(const char* name);

}  // namespace space
