#pragma once

#include <string>
#include <string_view>

namespace space::planner {

enum class Colour { kRed = 31, kGreen = 32, kYellow = 33, kBold = 1, kFaint = 2 };

// Colour only repeats what the words say.
struct Style {
  bool colour = false;

  std::string paint(Colour with, std::string_view text) const;
};

// Printable, and with no line break by which it could pass for a line of ours.
std::string one_line(std::string_view text);
// Printable, with `indent` before each line and a line break after it.
std::string indented(std::string_view text, std::string_view indent);

}  // namespace space::planner
