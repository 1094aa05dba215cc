#include "support/http/target.hpp"

#include <algorithm>
#include <charconv>

#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::http {
namespace {

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), byte, 16).ptr;
    // A zero byte would cut the text short in a system call.
    if (end - digits.begin() != 2 || byte == 0) throw Error("bad_request", "the request's URL has a bad % escape");
    decoded += static_cast<char>(byte);
    at += 2;
  }
  return decoded;
}

Values parse_query(std::string text) {
  std::ranges::replace(text, '+', ' ');
  Values values;
  for (const std::string_view pair : split(text, '&')) {
    const size_t equals = pair.find('=');
    values.emplace(percent_decode(pair.substr(0, equals)),
                   equals == std::string_view::npos ? "" : percent_decode(pair.substr(equals + 1)));
  }
  return values;
}

}  // namespace

Target Target::parse(std::string_view text) {
  const size_t question = text.find('?');
  Target target;
  for (const std::string_view segment : split(text.substr(0, question), '/')) {
    target.segments.push_back(percent_decode(segment));
  }
  if (question != std::string_view::npos) target.query = parse_query(std::string(text.substr(question + 1)));
  return target;
}

std::optional<Values> Target::match(std::string_view pattern) const {
  const auto parts = split(pattern, '/');
  if (parts.size() != segments.size()) return std::nullopt;
  Values values;
  for (size_t at = 0; at < parts.size(); ++at) {
    if (parts[at].starts_with('{') && !segments[at].empty()) {
      values.emplace(parts[at].substr(1, parts[at].size() - 2), segments[at]);
    } else if (parts[at] != segments[at]) {
      return std::nullopt;
    }
  }
  return values;
}

}  // namespace space::http
