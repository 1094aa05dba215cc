#include "support/base/source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace space {

std::string Location::text() const { return line == 0 ? file : fmt::format("{}:{}:{}", file, line, column); }

SourceFile::SourceFile(std::string name, std::string text, uint32_t start)
    : name_(std::move(name)), text_(std::move(text)), start_(start) {
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
    line_starts_.push_back(static_cast<uint32_t>(at + 1));
  }
}

Span SourceFile::span(size_t offset, size_t length) const {
  return {start_ + static_cast<uint32_t>(std::min(offset, text_.size())), static_cast<uint32_t>(length)};
}

size_t SourceFile::line_index(size_t offset) const {
  return static_cast<size_t>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin()) - 1;
}

Location SourceFile::locate(size_t offset) const {
  const size_t index = line_index(offset);
  return {name_, index + 1, count_characters(text().substr(line_starts_[index], offset - line_starts_[index])) + 1};
}

std::string_view SourceFile::line_at(size_t offset) const {
  const size_t index = line_index(offset);
  const size_t end = index + 1 < line_starts_.size() ? line_starts_[index + 1] - 1 : text_.size();
  return text().substr(line_starts_[index], end - line_starts_[index]);
}

const SourceFile& Sources::add(std::string name, std::string text) {
  const uint32_t start = next_start_;
  // The end of a file is a place too.
  next_start_ += static_cast<uint32_t>(text.size()) + 1;
  return files_.emplace_back(std::move(name), std::move(text), start);
}

const SourceFile& Sources::file_of(Span span) const {
  const auto start_of = [](const SourceFile& file) { return file.span(0, 0).start; };
  return *std::prev(std::ranges::upper_bound(files_, span.start, {}, start_of));
}

Location Sources::locate(Span span) const {
  const SourceFile& file = file_of(span);
  return file.locate(file.offset_of(span));
}

size_t count_characters(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace space
