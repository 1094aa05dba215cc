#include "planner/manifest/yaml_text.hpp"

#include <algorithm>

namespace space::planner {

size_t line_start(std::string_view text, size_t offset) { return text.substr(0, offset).rfind('\n') + 1; }

size_t skip_properties(std::string_view text, size_t offset) {
  while (offset < text.size() && (text[offset] == '&' || text[offset] == '!' || text[offset] == '#')) {
    offset = text.find_first_not_of(" \t\n", text.find_first_of(text[offset] == '#' ? "\n" : " \t\n,]}", offset));
  }
  return std::min(offset, text.size());
}

size_t closing_quote(std::string_view text, size_t opening) {
  const char quote = text[opening];
  for (size_t at = opening + 1; at < text.size(); ++at) {
    const bool escapes = quote == '"' ? text[at] == '\\' : text.substr(at).starts_with("''");
    if (escapes) {
      ++at;
    } else if (text[at] == quote) {
      return at;
    }
  }
  return kNowhere;
}

size_t first_line_outside(std::string_view text, size_t offset, size_t indent) {
  for (size_t end = text.find('\n', offset); end != kNowhere; end = text.find('\n', end + 1)) {
    const size_t first = text.find_first_not_of(' ', end + 1);
    if (first != kNowhere && text[first] != '\n' && first - (end + 1) <= indent) return end + 1;
  }
  return kNowhere;
}

}  // namespace space::planner
