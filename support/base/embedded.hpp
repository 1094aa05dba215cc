#pragma once

#include <span>
#include <string_view>

namespace space {

// A text file that the build has put into the program, by space_embed in cmake/rooms.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

using EmbeddedFiles = std::span<const EmbeddedFile>;

}  // namespace space
