#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// Ends the run, so that the fuzzer keeps the input.
#define PROPERTY(holds) ((holds) ? void() : ::space::fuzz::fail(__FILE__, __LINE__, #holds))

namespace space::fuzz {

// Each target defines it.
void check(std::string_view input);

[[noreturn]] inline void fail(const char* file, int line, const char* property) {
  std::fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
  std::abort();
}

// For the choices that an input makes before its bytes.
inline uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

inline std::string_view take_piece(std::string_view& input, size_t size) {
  const std::string_view piece = input.substr(0, size);
  input.remove_prefix(piece.size());
  return piece;
}

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace space::fuzz
