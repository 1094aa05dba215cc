#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/fleet/access.hpp"
#include "planner/report/style.hpp"

namespace space::planner {

constexpr std::string_view kEntryIndent = "      ";

// One thing that a plan says, in text and in Markdown alike. All of its text is printable.
struct Entry {
  std::string_view sign;
  Colour colour = Colour::kYellow;
  std::string subject;
  std::string predicate;
  std::string names;  // indented lines, where they are too many for the subject
  std::string body;   // indented lines
};

using Entries = std::vector<Entry>;

// An entry whose subject is these addresses, or their number if that would be long.
Entry entry_about(std::string_view sign, Colour colour, const Addresses& addresses);
// A line of a body.
std::string entry_line(std::string_view text);
// The items, with commas, on as many such lines as they need.
std::string wrapped_lines(const std::vector<std::string>& items, std::string_view more_indent = {});

}  // namespace space::planner
