#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace space::inspection {

// As a value in a URL-encoded form.
std::string percent_encoded(std::string_view text);
// As the inside of a JSON string. `text` has no control characters.
std::string json_escaped(std::string_view text);
// What a server makes of the bytes if it takes them for Latin-1, in UTF-8.
std::string read_as_latin1(std::string_view bytes);

// Each is the byte that starts its escapes.
enum class Escaping : char { kPercent = '%', kBackslash = '\\', kHtml = '&' };

// No escape that unescape() knows is longer than this for each byte that it stands for.
constexpr size_t kMaxEscapeGrowth = 8;

struct Unescaped {
  std::string text;
  std::vector<size_t> origins;  // where each byte of `text` began, and then the end
};

// What is no escape stays as it is.
Unescaped unescape(std::string_view text, Escaping escaping);

}  // namespace space::inspection
