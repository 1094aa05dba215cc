#include "planner/report/style.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/base/text.hpp"

namespace space::planner {

std::string Style::paint(Colour with, std::string_view text) const {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(with), text) : std::string(text);
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string safe = printable(text);
  safe.erase(safe.find_last_not_of('\n') + 1);
  if (safe.empty()) return {};
  std::string lines;
  for (const std::string_view line : split(safe, '\n')) lines += fmt::format("{}{}\n", indent, line);
  return lines;
}

}  // namespace space::planner
