#pragma once

#include <cstddef>
#include <string_view>

// yaml-cpp tells where a value starts, and nothing more. These find the rest in the text.
namespace space::planner {

constexpr size_t kNowhere = std::string_view::npos;

size_t line_start(std::string_view text, size_t offset);
// Where the value itself starts, after any anchor, tag and comment.
size_t skip_properties(std::string_view text, size_t offset);
// The quote that closes the one at `opening`, or kNowhere.
size_t closing_quote(std::string_view text, size_t opening);
// The start of the first line after `offset` that is not blank and is indented by `indent` or less, or kNowhere.
size_t first_line_outside(std::string_view text, size_t offset, size_t indent);

}  // namespace space::planner
