#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace space {

std::string_view trim(std::string_view text);
// Keeps empty parts. The results point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string to_lower(std::string_view text);
// Decimal digits with an optional minus, and nothing else.
std::optional<int64_t> parse_integer(std::string_view text);
// The last `count` lines, without the final line break.
std::string_view last_lines(std::string_view text, size_t count);
// "1 sandbox", "2 sandboxes".
std::string counted(size_t count, std::string_view one, std::string_view many);

// The length of the valid UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);
// Makes a guest's or a user's text safe for a terminal or a log: control characters other than line feed and tab,
// and bytes that are not UTF-8, become \xNN. A carriage return before a line feed is dropped.
std::string printable(std::string_view text);
// Whether it is printable as it is, with no line feed or tab.
bool is_one_line(std::string_view text);
// In single quotes, as one word for a shell.
std::string shell_quoted(std::string_view text);

std::string to_hex(std::string_view bytes);
// From the kernel's generator.
std::string random_bytes(size_t count);

}  // namespace space
