#include "planner/report/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/report/style.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr size_t kShortestFence = 3;
constexpr std::string_view kEndMarks = ".,:;)";

// More backticks than the text has in a row, so that nothing in it can close them.
std::string fence_for(std::string_view text, size_t shortest) {
  size_t length = shortest;
  size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    length = std::max(length, run + 1);
  }
  std::string fence(length, '`');
  return fence;
}

// A word such as "node's" or "(+1.5GiB".
bool is_plain(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(word.starts_with("(+") || word.starts_with("(-") ? 2 : 1);
  if (const size_t point = word.find_first_not_of("0123456789"); point != 0 && point < word.size()) {
    word.remove_prefix(word[point] == '.' ? point + 1 : 0);
  }
  return !word.starts_with('-') && std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '\'';
  });
}

// Up to the next blank that is not between backticks.
std::string_view first_word(std::string_view text) {
  const size_t closing = text.starts_with('`') ? text.find('`', 1) : std::string_view::npos;
  return text.substr(0, text.find(' ', closing == std::string_view::npos ? 0 : closing));
}

std::string markdown_word(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find_last_not_of(kEndMarks) + 1);
  if (is_plain(stem)) return std::string(word);
  const bool is_code = stem.size() > 2 && stem.starts_with('`') && stem.ends_with('`');
  return markdown_code(is_code ? stem.substr(1, stem.size() - 2) : stem).append(word.substr(stem.size()));
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string line = one_line(text);
  std::vector<std::string> words;
  for (std::string_view rest = trim(line); !rest.empty();) {
    const std::string_view word = first_word(rest);
    words.push_back(markdown_word(word));
    rest = trim(rest.substr(word.size()));
  }
  return join(words, " ");
}

std::string markdown_code(std::string_view text) {
  const std::string line = one_line(text);
  const std::string fence = fence_for(line, 1);
  // A renderer takes one blank from each end.
  const bool needs_blanks = line.empty() || fence.size() > 1;
  return fmt::format("{0}{1}{2}{1}{0}", fence, needs_blanks ? " " : "", line);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  const std::string lines = indented(text, "");
  return fmt::format("{0}{1}\n{2}{0}\n", fence_for(lines, kShortestFence), language, lines);
}

std::string clipped(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return fmt::format("{}... ({} left out)", text.substr(0, bytes), counted(text.size() - bytes, "byte", "bytes"));
}

}  // namespace space::planner
