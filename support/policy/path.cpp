#include "support/policy/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <optional>
#include <utility>

#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::policy {
namespace {

constexpr size_t kLongestPattern = 1024;
constexpr size_t kMostSegments = 32;

// Unicode's compatibility forms turn these into dots, slashes and backslashes.
constexpr std::array<std::string_view, 8> kTwins{"\u2024", "\u2025", "\u2026", "\uFE52",
                                                 "\uFE68", "\uFF0E", "\uFF0F", "\uFF3C"};

// Takes "/segment" from the front, and gives the segment.
std::string_view take_segment(std::string_view& rest) {
  const std::string_view segment = rest.substr(1, rest.find('/', 1) - 1);
  rest.remove_prefix(segment.size() + 1);
  return segment;
}

// The byte of the %XX that `text` starts with.
std::optional<char> escaped_byte(std::string_view text) {
  uint8_t byte = 0;
  if (text.size() < 3 || text.front() != '%') return std::nullopt;
  const char* digits = &text[1];
  if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
  return static_cast<char>(byte);
}

std::optional<std::string> decoded(std::string_view segment) {
  std::string bytes;
  while (!segment.empty()) {
    const bool is_escape = segment.front() == '%';
    const std::optional<char> byte = is_escape ? escaped_byte(segment) : segment.front();
    if (!byte) return std::nullopt;
    bytes += *byte;
    segment.remove_prefix(is_escape ? 3 : 1);
  }
  return bytes;
}

// Of the character that `rest` starts with, in a segment that is decoded.
std::string_view fault_of(std::string_view rest) {
  const auto byte = static_cast<unsigned char>(rest.front());
  if (byte == '/') return "the path has an encoded slash";
  if (byte == '\\') return "the path has a backslash";
  if (byte == ';') return "the path has a semicolon";
  if (byte < ' ' || byte == 0x7F) return "the path has a control character";
  if (byte == '%' && (escaped_byte(rest) || (rest.size() > 1 && rest[1] == 'u'))) return "the path is encoded twice";
  if (byte < 0x80) return {};
  if (utf8_length(rest) == 0) return "the path is not UTF-8";
  if (std::ranges::any_of(kTwins, [&](std::string_view twin) { return rest.starts_with(twin); })) {
    return "the path has a look-alike of a dot or a slash";
  }
  return {};
}

bool stands_bare(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
         std::string_view("-._~!$&'()+,=:@").find(byte) != std::string_view::npos;
}

// Appends a segment's normal form, or gives the reason why it has none.
std::string_view append_normal(std::string_view segment, bool is_last, std::string& path) {
  if (segment.empty()) return is_last ? "" : "the path has two slashes in a row";
  const auto bytes = decoded(segment);
  if (!bytes) return "the path has a % without two hexadecimal digits";
  // Windows drops final dots and blanks, so ".. " and "..." count too.
  if (bytes->find_first_not_of(". ") == std::string::npos) return "the path has a segment of dots or blanks alone";
  for (std::string_view rest = *bytes; !rest.empty();) {
    if (const std::string_view fault = fault_of(rest); !fault.empty()) return fault;
    if (stands_bare(rest.front())) {
      path += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view character = rest.substr(0, std::max<size_t>(utf8_length(rest), 1));
    for (const char byte : character) path += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    rest.remove_prefix(character.size());
  }
  return {};
}

std::string_view without_padding(std::string_view segment) {
  while (segment.ends_with('.') || segment.ends_with("%20")) segment.remove_suffix(segment.ends_with('.') ? 1 : 3);
  return segment;
}

std::string_view without_final_slash(std::string_view path) {
  return path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

template <typename Same>
bool match(std::string_view pattern, std::string_view path, Same same) {
  while (!pattern.empty()) {
    const std::string_view wanted = take_segment(pattern);
    if (wanted == "**") return true;
    if (path.empty()) return false;
    const std::string_view segment = take_segment(path);
    if (wanted == "*" ? segment.empty() : !same(wanted, segment)) return false;
  }
  return path.empty();
}

}  // namespace

NormalPath normalize_path(std::string_view target) {
  const std::string_view sent = target.substr(0, target.find('?'));
  const auto refused = [&](std::string_view why) { return NormalPath{std::string(sent), why}; };
  if (!sent.starts_with('/')) return refused("the path does not start with a slash");
  if (sent.find_first_of("# ") != std::string_view::npos) return refused("the path has a bare # or blank");
  NormalPath normal;
  normal.path.reserve(sent.size());
  for (std::string_view rest = sent; !rest.empty();) {
    const std::string_view segment = take_segment(rest);
    normal.path += '/';
    if (const std::string_view why = append_normal(segment, rest.empty(), normal.path); !why.empty()) {
      return refused(why);
    }
  }
  return normal;
}

bool alike(std::string_view first, std::string_view second) {
  const auto lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte; };
  return std::ranges::equal(without_padding(first), without_padding(second), {}, lower, lower);
}

PathPattern PathPattern::parse(std::string_view text) {
  const auto refusal = [&](std::string_view cause, std::string remedy) {
    return Error("bad_path", fmt::format("the path {} {}", in_quotes(text), cause), std::move(remedy));
  };
  if (!text.starts_with('/')) throw refusal("does not start with /", "write one such as /v1/models or /repos/acme/**");
  if (text.find_first_of("?#") != std::string_view::npos) {
    throw refusal("has a query or a fragment", "leave it out: rules see neither");
  }
  PathPattern pattern;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view segment = take_segment(rest);
    pattern.text_ += '/';
    if (segment == "*" || (segment == "**" && rest.empty())) {
      pattern.text_ += segment;
    } else if (segment == "**") {
      throw refusal("has ** before its end", "write * for each segment between, as in /repos/*/issues/**");
    } else if (segment.find('*') != std::string_view::npos) {
      throw refusal("has a * that is not a whole segment", "write /files/* for one segment, or /files/** for any");
    } else if (const std::string_view why = append_normal(segment, rest.empty(), pattern.text_); !why.empty()) {
      throw refusal(fmt::format("can match nothing, since a request is ambiguous if {}", why),
                    "write the plain path, or leave out paths to cover the whole host");
    }
  }
  if (pattern.text_.size() > kLongestPattern || std::cmp_greater(std::ranges::count(text, '/'), kMostSegments)) {
    throw refusal(fmt::format("is past the limit of {} bytes or {} segments", kLongestPattern, kMostSegments),
                  "end it sooner, with /**");
  }
  return pattern;
}

bool PathPattern::matches(std::string_view path) const { return match(text_, path, std::equal_to()); }

bool PathPattern::matches_loosely(std::string_view path) const {
  return match(without_final_slash(text_), without_final_slash(path), alike);
}

bool PathPattern::overlaps(const PathPattern& other) const {
  std::string_view ours = text_;
  std::string_view theirs = other.text_;
  while (ours != "/**" && theirs != "/**") {
    if (ours.empty() || theirs.empty()) return ours == theirs;
    const std::string_view first = take_segment(ours);
    const std::string_view second = take_segment(theirs);
    const bool by_wildcard = (first == "*" && !second.empty()) || (second == "*" && !first.empty());
    if (first != second && !by_wildcard) return false;
  }
  return true;
}

}  // namespace space::policy
