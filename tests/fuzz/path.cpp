#include "support/policy/path.hpp"

#include <cctype>
#include <filesystem>
#include <string>

#include "support/base/error.hpp"
#include "tests/fuzz/fuzz.hpp"

// An input is a request's target.
namespace space::fuzz {
namespace {

std::string decoded(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const auto is_digit = [&](size_t index) { return std::isxdigit(static_cast<unsigned char>(text[index])) != 0; };
    if (text.size() >= 3 && text[0] == '%' && is_digit(1) && is_digit(2)) {
      bytes += static_cast<char>(std::stoi(std::string(take_piece(text, 3).substr(1)), nullptr, 16));
    } else {
      bytes += take_piece(text, 1);
    }
  }
  return bytes;
}

// What the most lenient of servers would open.
std::string lenient_reading(std::string_view path) {
  std::string bytes = decoded(decoded(path));
  bytes.resize(std::min(bytes.size(), bytes.find_first_of(std::string_view(";\0", 2))));
  std::ranges::replace(bytes, '\\', '/');
  return std::filesystem::path(bytes).lexically_normal();
}

}  // namespace

void check(std::string_view input) {
  const policy::NormalPath normal = policy::normalize_path(input);
  if (!normal.refusal.empty()) return;
  const policy::NormalPath again = policy::normalize_path(normal.path);
  PROPERTY(again.refusal.empty() && again.path == normal.path);
  PROPERTY(lenient_reading(input.substr(0, input.find('?'))) == decoded(normal.path));

  static const auto folder = policy::PathPattern::parse("/pub/**");
  PROPERTY(folder.matches(normal.path) == (decoded(normal.path) + "/").starts_with("/pub/"));
  PROPERTY(!folder.matches(normal.path) || folder.matches_loosely(normal.path));
  try {
    const auto itself = policy::PathPattern::parse(normal.path);
    PROPERTY(itself.matches(normal.path) && itself.overlaps(folder) == folder.matches(normal.path));
  } catch (const Error& error) {
    PROPERTY(has(error.cause(), "past the limit"));
  }
}

}  // namespace space::fuzz
