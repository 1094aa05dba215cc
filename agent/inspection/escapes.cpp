#include "agent/inspection/escapes.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

namespace space::inspection {
namespace {

constexpr std::array<std::pair<std::string_view, char>, 8> kEntities{{{"amp", '&'},
                                                                      {"lt", '<'},
                                                                      {"gt", '>'},
                                                                      {"quot", '"'},
                                                                      {"apos", '\''},
                                                                      {"plus", '+'},
                                                                      {"sol", '/'},
                                                                      {"equals", '='}}};

void append_utf8(std::string& text, uint32_t code) {
  constexpr std::array<uint32_t, 4> kLeads{0, 0xC0, 0xE0, 0xF0};
  size_t more = 0;
  for (const uint32_t limit : {0x80U, 0x800U, 0x10000U}) more += static_cast<size_t>(code >= limit);
  text += static_cast<char>(kLeads[more] | code >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (code >> (6 * more) & 0x3FU));
}

std::optional<uint32_t> number(std::string_view digits, int base) {
  uint32_t value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (failure != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

std::optional<uint32_t> hex_after(std::string_view text, std::string_view prefix, size_t digits) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  return number(text.substr(prefix.size(), digits), 16);
}

// These three append what the escape at the front of `text` stands for, and give its length, or 0 if it is none.
size_t read_percent(std::string_view text, std::string& plain) {
  const auto byte = hex_after(text, "%", 2);
  if (!byte) return 0;
  plain += static_cast<char>(*byte);
  return 3;
}

size_t read_backslash(std::string_view text, std::string& plain) {
  if (const auto byte = hex_after(text, "\\x", 2)) {
    plain += static_cast<char>(*byte);
    return 4;
  }
  if (const auto code = hex_after(text, "\\u", 4)) {
    const auto low = hex_after(text.substr(6), "\\u", 4);
    const bool pair = (*code & 0xFC00U) == 0xD800 && low && (*low & 0xFC00U) == 0xDC00;
    append_utf8(plain, pair ? 0x10000 + ((*code & 0x3FFU) << 10U) + (*low & 0x3FFU) : *code);
    return pair ? 12 : 6;
  }
  if (text.size() < 2 || std::string_view("\\/\"'").find(text[1]) == std::string_view::npos) return 0;
  plain += text[1];
  return 2;
}

size_t read_entity(std::string_view text, std::string& plain) {
  const size_t end = text.substr(0, kMaxEscapeGrowth + 2).find(';');
  if (end == std::string_view::npos) return 0;
  const std::string_view name = text.substr(1, end - 1);
  for (const auto& [known, byte] : kEntities) {
    if (name != known) continue;
    plain += byte;
    return end + 1;
  }
  if (!name.starts_with('#')) return 0;
  const bool hex = name.starts_with("#x") || name.starts_with("#X");
  const auto code = number(name.substr(hex ? 2 : 1), hex ? 16 : 10);
  if (!code || *code > 0x10FFFF || (*code < 0x80 && end >= kMaxEscapeGrowth)) return 0;
  append_utf8(plain, *code);
  return end + 1;
}

size_t read_escape(std::string_view text, Escaping escaping, std::string& plain) {
  if (escaping == Escaping::kPercent) return read_percent(text, plain);
  return escaping == Escaping::kBackslash ? read_backslash(text, plain) : read_entity(text, plain);
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    const bool plain = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
                       byte == '-' || byte == '.' || byte == '_';
    encoded += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return encoded;
}

std::string json_escaped(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::string read_as_latin1(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) append_utf8(text, static_cast<unsigned char>(byte));
  return text;
}

Unescaped unescape(std::string_view text, Escaping escaping) {
  Unescaped result;
  result.text.reserve(text.size());
  result.origins.reserve(text.size() + 1);
  for (size_t at = 0; at < text.size();) {
    size_t length = text[at] == static_cast<char>(escaping) ? read_escape(text.substr(at), escaping, result.text) : 0;
    if (length == 0) {
      result.text += text[at];
      length = 1;
    }
    while (result.origins.size() < result.text.size()) result.origins.push_back(at);
    at += length;
  }
  result.origins.push_back(text.size());
  return result;
}

}  // namespace space::inspection
