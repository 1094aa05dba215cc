#pragma once

#include <string>
#include <string_view>

// Puts users' text into GitHub's and GitLab's Markdown, where it stays text. Backslashes would not be enough: mentions,
// references and links are found after rendering, everywhere but in code. None of these suits a table's cell.
namespace space::planner {

// A sentence, on one line. Each word that is not plain becomes code, as does what it has between backticks.
std::string markdown_text(std::string_view text);
// A code span, on one line.
std::string markdown_code(std::string_view text);
// A fenced block, with a final line break.
std::string markdown_block(std::string_view text, std::string_view language);

// At most `bytes` of it, cut between characters. If that is not all, it then says how much is left out.
std::string clipped(std::string_view text, size_t bytes);

}  // namespace space::planner
