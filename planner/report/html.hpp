#pragma once

#include <string>
#include <string_view>

namespace space::planner {

// Printable, and nothing but text in an element or in a quoted attribute, of HTML or SVG.
std::string html_text(std::string_view text);
// The same, on one line.
std::string html_line(std::string_view text);

// "10,000"
std::string with_separators(size_t number);

}  // namespace space::planner
