#include "cli/runner/defuser.hpp"

#include <fmt/core.h>

namespace space::cli {

std::string Defuser::defuse(std::string_view bytes) {
  std::string safe;
  safe.reserve(bytes.size());
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\n' || letter == '\r') {
      *this = {};
      safe += letter;
    } else if (byte >= 0xFE) {
      // No UTF-8 holds these, and as a byte order mark they would make the runner read the rest as UTF-16.
      *this = {};
      place_ = Place::kFurtherOn;
      safe += fmt::format("\\x{:02x}", byte);
    } else if (byte <= ' ' || byte > '~') {
      // The runner trims Unicode's blanks, and its search passes over control and zero-width characters.
      if (place_ == Place::kStart) place_ = Place::kAfterBlanks;
      if (letter == ' ') hashes_ = 0;
      safe += letter;
    } else {
      const bool completes = (letter == ':' && place_ == Place::kAfterFirstColon) || (letter == '[' && hashes_ >= 2);
      const bool is_first = place_ == Place::kStart || place_ == Place::kAfterBlanks;
      place_ = letter == ':' && is_first ? Place::kAfterFirstColon : Place::kFurtherOn;
      hashes_ = letter == '#' ? hashes_ + 1 : 0;
      if (completes) {
        safe += fmt::format("\\u{:04x}", byte);
      } else {
        safe += letter;
      }
    }
  }
  return safe;
}

std::string Defuser::end_line() { return place_ == Place::kStart ? "" : defuse("\n"); }

}  // namespace space::cli
