#pragma once

#include <string>
#include <string_view>

#include "guest/protocol/encoding.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace space::fuzz {

// What decodes is stable, and no larger than its bytes but for the defaults of each struct. `lists` point to the
// members that are lists of structs.
template <typename T, typename... Lists>
void check_decoding(std::string_view bytes, Lists... lists) {
  constexpr size_t kDefaults = 256;
  const auto value = guest::decode<T>(bytes);
  if (!value) return;
  const std::string encoded = guest::encode(*value);
  const auto again = guest::decode<T>(encoded);
  PROPERTY(again && guest::encode(*again) == encoded);
  const auto listed = (size_t{0} + ... + ((*value).*lists).size());
  PROPERTY(listed <= guest::kMaxListedStructs);
  PROPERTY(encoded.size() <= bytes.size() + (kDefaults * (1 + listed)));
}

}  // namespace space::fuzz
