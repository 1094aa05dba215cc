#pragma once

#include <optional>
#include <string>

#include "support/base/diagnostic.hpp"

namespace space::planner {

// A file's bytes as UTF-8, with no byte order mark and a line feed for each line break. UTF-16 and UTF-32 are told
// apart as the YAML specification says. Throws "bad_encoding" for one of those that is broken.
std::string decode_text(std::string bytes);

// The first byte that is not UTF-8 or is a control character. yaml-cpp takes some of those for the end of the file.
std::optional<Mistake> find_bad_character(const SourceFile& file);

}  // namespace space::planner
