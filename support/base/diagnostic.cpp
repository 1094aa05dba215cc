#include "support/base/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/base/codec.hpp"
#include "support/base/text.hpp"

namespace space {
namespace {

constexpr size_t kExcerptReach = 100;  // bytes on each side of the place
constexpr size_t kLongestQuote = 80;
constexpr size_t kLongestMessage = 600;

size_t character_start(std::string_view text, size_t offset) {
  while (offset > 0 && offset < text.size() && (text[offset] & 0xC0) == 0x80) --offset;
  return offset;
}

std::string shortened(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return std::string(text.substr(0, character_start(text, limit))) + "...";
}

// With no line break, a user's text cannot pass for a line of ours, or for a command to a pipeline's runner.
std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : printable(shortened(text, kLongestMessage))) {
    if (c == '\n' || c == '\t') {
      line += c == '\n' ? "\\n" : "\\t";
    } else {
      line += c;
    }
  }
  return line;
}

void add_excerpt(Diagnostic& diagnostic, const SourceFile& file, Span span) {
  const size_t offset = file.offset_of(span);
  const std::string_view line = file.line_at(offset);
  const size_t at = offset - static_cast<size_t>(line.data() - file.text().data());
  const size_t from = at > kExcerptReach ? character_start(line, at - kExcerptReach) : 0;
  const std::string before = (from > 0 ? "..." : "") + one_line(line.substr(from, at - from));
  const size_t width = count_characters(one_line(line.substr(at, std::min<size_t>(span.length, kExcerptReach))));
  diagnostic.excerpt = before + one_line(shortened(line.substr(at), kExcerptReach));
  diagnostic.underline = std::string(count_characters(before), ' ') + std::string(std::max<size_t>(width, 1), '^');
}

std::string way_to(const std::string& address, const std::vector<Inclusion>& inclusions) {
  if (inclusions.empty()) return address.empty() ? "" : "\n  in " + address;
  const size_t prefix = inclusions.front().module.size() + 1;
  std::string part = address.size() > prefix ? address.substr(prefix) + " of " : "";
  std::string way;
  for (const Inclusion& inclusion : inclusions) {
    way += fmt::format("\n  in {}{}, included at {}", part, inclusion.module, inclusion.location.text());
    part.clear();
  }
  return way;
}

void place_within(Diagnostic& diagnostic, const Within& within) {
  diagnostic.within = one_line(within.address);
  for (Inclusion inclusion : within.inclusions) {
    inclusion.location.file = one_line(inclusion.location.file);
    diagnostic.inclusions.push_back(std::move(inclusion));
  }
}

}  // namespace

std::string Diagnostic::render() const {
  std::string text = fmt::format("{}: {}: {}", location.text(), name_of(severity), cause);
  if (!excerpt.empty()) {
    const std::string number = fmt::format("{:5}", location.line);
    text += fmt::format("\n{} | {}\n{} | {}", number, excerpt, std::string(number.size(), ' '), underline);
  }
  text += way_to(within, inclusions);
  if (!help.empty()) text += "\n  help: " + help;
  return text;
}

Json Diagnostic::to_json() const {
  Json json = Json::object({{"severity", name_of(severity)}, {"file", location.file}, {"message", cause}});
  if (location.line != 0) {
    json.set("line", location.line);
    json.set("column", location.column);
    if (!underline.empty()) json.set("source", excerpt);
  }
  Json way;
  for (const auto& [module, at] : inclusions) {
    way.push_back(Json::object({{"module", module}, {"file", at.file}, {"line", at.line}, {"column", at.column}}));
  }
  if (!way.is_null()) json.set("included_at", std::move(way));
  if (!within.empty()) json.set("address", within);
  if (!help.empty()) json.set("help", help);
  return json;
}

bool Diagnostics::has_room_for(Severity severity) {
  if (severity == Severity::kWarning) return all_.size() - errors_kept_ < kMostErrors;
  overflowed_ = errors_kept_ == kMostErrors;
  if (!overflowed_) ++errors_kept_;
  return !overflowed_;
}

void Diagnostics::add(Severity severity, const Mistake& mistake, const Within& within) {
  if (severity == Severity::kError) ++errors_raised_;
  if (overflowed_) return;
  std::string cause = one_line(mistake.cause);
  if (!seen_.emplace(mistake.span.start, cause).second || !has_room_for(severity)) return;
  Diagnostic diagnostic{severity, sources_->locate(mistake.span), std::move(cause), "", one_line(mistake.help)};
  place_within(diagnostic, within);
  diagnostic.location.file = one_line(diagnostic.location.file);
  add_excerpt(diagnostic, sources_->file_of(mistake.span), mistake.span);
  all_.push_back(std::move(diagnostic));
}

void Diagnostics::add_for_file(Severity severity, std::string_view file, std::string_view cause, std::string_view help,
                               const Within& within) {
  if (severity == Severity::kError) ++errors_raised_;
  if (!has_room_for(severity)) return;
  all_.push_back({severity, {one_line(file)}, one_line(cause), "", one_line(help)});
  place_within(all_.back(), within);
}

void Diagnostics::conceal(Span span) {
  const SourceFile& file = sources_->file_of(span);
  const size_t offset = file.offset_of(span);
  concealed_.emplace_back(Location{one_line(file.name()), file.line_number(offset)},
                          file.line_number(offset + span.length));
}

std::vector<Diagnostic> Diagnostics::sorted() const {
  std::vector<Diagnostic> all = all_;
  for (Diagnostic& diagnostic : all) {
    const Location& at = diagnostic.location;
    const auto covers = [&](const auto& lines) {
      return lines.first.line <= at.line && at.line <= lines.second && lines.first.file == at.file;
    };
    if (std::ranges::any_of(concealed_, covers)) diagnostic.excerpt = diagnostic.underline = "";
  }
  std::ranges::stable_sort(all, {}, [](const Diagnostic& diagnostic) {
    return std::tie(diagnostic.location.file, diagnostic.location.line, diagnostic.location.column);
  });
  return all;
}

std::string in_quotes(std::string_view text) { return '"' + one_line(shortened(text, kLongestQuote)) + '"'; }

}  // namespace space
