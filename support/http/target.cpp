#include "support/http/target.hpp"

#include <algorithm>
#include <charconv>

#include "support/base/text.hpp"

namespace space::http {
namespace {

std::string percent_decode(std::string_view text, bool& malformed) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    decoded += text[at];
    if (text[at] != '%') continue;
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), byte, 16).ptr;
    // A zero byte would cut the text short in a system call.
    if (end - digits.begin() != 2 || byte == 0) {
      malformed = true;
    } else {
      decoded.back() = static_cast<char>(byte);
      at += 2;
    }
  }
  return decoded;
}

HeaderList parse_query(std::string text, bool& malformed) {
  std::ranges::replace(text, '+', ' ');
  HeaderList values;
  for (const std::string_view pair : split(text, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    values.emplace_back(percent_decode(pair.substr(0, equals), malformed),
                        equals == std::string_view::npos ? "" : percent_decode(pair.substr(equals + 1), malformed));
  }
  return values;
}

}  // namespace

Target Target::parse(std::string_view text) {
  const size_t question = text.find('?');
  Target target;
  for (const std::string_view segment : split(text.substr(0, question), '/')) {
    target.segments.push_back(percent_decode(segment, target.malformed));
  }
  if (question != std::string_view::npos) {
    target.query = parse_query(std::string(text.substr(question + 1)), target.malformed);
  }
  return target;
}

std::optional<Values> Target::match(const std::vector<std::string_view>& pattern) const {
  const bool has_rest = pattern.back().ends_with("*}");
  const size_t fixed = pattern.size() - static_cast<size_t>(has_rest);
  if (has_rest ? segments.size() < fixed : segments.size() != fixed) return std::nullopt;
  for (size_t at = 0; at < fixed; ++at) {
    if (pattern[at].starts_with('{') ? segments[at].empty() : pattern[at] != segments[at]) return std::nullopt;
  }
  Values values;
  for (size_t at = 0; at < fixed; ++at) {
    if (pattern[at].starts_with('{')) values.emplace(pattern[at].substr(1, pattern[at].size() - 2), segments[at]);
  }
  if (has_rest) {
    values.emplace(pattern.back().substr(1, pattern.back().size() - 3),
                   join({segments.begin() + static_cast<ptrdiff_t>(fixed), segments.end()}, "/"));
  }
  return values;
}

}  // namespace space::http
