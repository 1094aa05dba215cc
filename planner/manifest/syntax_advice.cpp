#include "planner/manifest/syntax_advice.hpp"

#include <fmt/core.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>

#include "planner/manifest/yaml_text.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

namespace message = YAML::ErrorMsg;

// The line on which reading stopped.
struct Line {
  const SourceFile* file;
  size_t start;
  std::string_view text;
  size_t stopped_at;

  Span span(size_t column, size_t length) const { return file->span(start + column, length); }
};

bool is_one_of(char c, std::string_view set) { return set.find(c) != kNowhere; }

// A quote that ran on from an earlier line and ended at one on this line, which was meant to open another text.
size_t find_runaway_quote(std::string_view text, size_t from, const Line& line) {
  char previous = '\n';
  for (size_t at = from; at < std::min(text.size(), line.start + line.stopped_at + 1); ++at) {
    if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size() - 1);
    } else if (is_one_of(text[at], "\"'") && is_one_of(previous, "\n:-[{,")) {
      const size_t closing = closing_quote(text, at);
      if (closing == kNowhere || (at < line.start && closing >= line.start)) return at;
      at = closing;
    }
    if (text[at] != ' ') previous = text[at];
  }
  return kNowhere;
}

std::string with_quotes(std::string_view line, size_t from, size_t to) {
  const std::string_view value = trim(line.substr(from, to - from));
  const char quote = value.find_first_of("\"\\") == kNowhere ? '"' : '\'';
  const std::string mended =
      fmt::format("{}{}{}{}{}", line.substr(0, from), quote, value, quote, line.substr(from + value.size()));
  return fmt::format("put it in quotes: {}", trim(mended));
}

size_t end_of_plain_text(std::string_view line, size_t from, bool in_brackets) {
  return std::min({line.size(), line.find(" #", from), in_brackets ? line.find_first_of(",]}", from) : kNowhere});
}

size_t start_of_plain_text(std::string_view line, size_t inside, bool in_brackets) {
  const std::string_view before = line.substr(0, inside);
  // kNowhere + 1 is 0, the start of the line.
  size_t start = (in_brackets ? before.rfind(": ") : before.find(": ")) + 1;
  if (in_brackets) start = std::max(start, before.find_last_of("[{,") + 1);
  return std::min(line.find_first_not_of(start == 0 ? " -" : " ", start), inside);
}

std::optional<Mistake> bare_expression(const Line& line, bool in_brackets) {
  const size_t opening = line.text.substr(0, line.stopped_at + 3).rfind("${{");
  const size_t closing = line.text.find("}}", opening);
  if (closing == kNowhere) return std::nullopt;
  const size_t start = start_of_plain_text(line.text, opening, in_brackets);
  if (line.text.substr(start, opening - start).find_first_of("\"'") != kNowhere) return std::nullopt;
  return Mistake{line.span(opening, closing + 2 - opening), "an expression here needs quotes, or it is not YAML",
                 with_quotes(line.text, start, end_of_plain_text(line.text, closing + 2, in_brackets))};
}

std::optional<Mistake> bad_alias(const Line& line, bool in_brackets) {
  const size_t star = line.text.rfind('*', line.stopped_at);
  if (star == kNowhere) return std::nullopt;
  const size_t end = end_of_plain_text(line.text, star, in_brackets);
  const std::string_view word = trim(line.text.substr(star, end - star));
  if (word.size() == 1 || word.find_first_of("./ ") != kNowhere) {
    return Mistake{line.span(star, word.size()), fmt::format("{} needs quotes, since * starts an alias in YAML", word),
                   with_quotes(line.text, star, end)};
  }
  return Mistake{line.span(star, word.size()), fmt::format("the alias {} has no anchor", word),
                 fmt::format("write &{} on a value above it, in the same document", word.substr(1))};
}

// What git, a chat or a web page leaves in a file.
std::optional<Mistake> foreign_marks(const Line& line) {
  const std::string_view text = line.file->text();
  if (const size_t marker = text.starts_with("<<<<<<< ") ? 0 : text.find("\n<<<<<<< "); marker != kNowhere) {
    return Mistake{line.file->span(text.find('<', marker), 7), "the file holds a merge conflict",
                   "resolve it, and remove its markers"};
  }
  if (line.text.starts_with("```"))
    return Mistake{line.span(0, 3), "this is Markdown, not YAML", "remove the ``` lines"};
  // Such a key is none, which shows only on the line after it.
  const size_t from = line_start(text, std::max<size_t>(line.start, 1) - 1);
  const size_t colon = text.substr(0, line.start + line.text.size()).find(":\xC2\xA0", from);
  if (colon == kNowhere) return std::nullopt;
  return Mistake{line.file->span(colon + 1, 2), "this is a no-break space", "put a plain space after the colon"};
}

Mistake translate(const Line& line, const SyntaxFailure& failure) {
  const Span place = line.span(line.stopped_at, 1);
  const std::string& said = failure.message;
  if (failure.open_bracket) {
    const Location stopped = line.file->locate(line.start + line.stopped_at);
    return {
        failure.open_bracket, "this bracket is not closed, or what it holds is not YAML",
        fmt::format("reading stopped at line {}, column {}: look for a missing comma or bracket, or text that needs "
                    "quotes",
                    stopped.line, stopped.column)};
  }
  if (said == message::MAP_VALUE) {
    return {place, "a key cannot start here",
            "indent the line like the keys beside it, and check that the line above has its colon; if this colon is "
            "part of a text, put the text in quotes"};
  }
  if (said == message::END_OF_MAP || said == message::END_OF_SEQ || said == message::BLOCK_ENTRY) {
    return {place, "this does not fit the lines above it",
            "check its indentation and the colon after its key; a text that goes on after a quote or a bracket needs "
            "quotes around all of it"};
  }
  if (said == message::UNKNOWN_TOKEN)
    return {place, "YAML does not allow this character here", "put the text in quotes"};
  return {place, "this is not YAML: " + said, ""};
}

}  // namespace

Mistake unclosed_quote(const SourceFile& file, size_t opening) {
  return {file.span(opening, 1), "unclosed quote: the text that starts here would swallow the lines below",
          "close the quote; if the text has several lines, indent them more than its key"};
}

Mistake explain_syntax_failure(const SourceFile& file, const SyntaxFailure& failure) {
  const std::string_view text = file.text();
  // At the end of the file, the last line with something on it says more.
  const size_t offset = std::min(failure.offset, text.find_last_not_of(" \n") + 1);
  const size_t start = line_start(text, offset);
  const Line line{&file, start, file.line_at(offset), offset - start};
  const std::string& said = failure.message;

  if (auto mistake = foreign_marks(line)) return *mistake;
  if (said.starts_with(message::INVALID_ESCAPE) || said == message::INVALID_HEX) {
    return {line.span(std::min(line.text.substr(0, line.stopped_at).rfind('\\'), line.stopped_at), 2),
            "this is not an escape that YAML knows", "double the backslash, or put the text in single quotes"};
  }
  if (const size_t quote = find_runaway_quote(text, failure.last_good, line); quote != kNowhere) {
    return unclosed_quote(file, quote);
  }
  const bool in_brackets = static_cast<bool>(failure.open_bracket);
  if (const size_t tab = line.text.find('\t'); !in_brackets && tab < line.text.find_first_not_of(" \t-")) {
    return {line.span(tab, 1), "a tab cannot indent a line in YAML", "indent with spaces"};
  }
  const bool is_alias = said == message::UNKNOWN_ANCHOR || said == message::ALIAS_NOT_FOUND;
  const auto advice = is_alias ? bad_alias(line, in_brackets) : bare_expression(line, in_brackets);
  return advice ? *advice : translate(line, failure);
}

}  // namespace space::planner
