#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace space {

// A stretch of a user's file. `start` counts bytes through all the files of one Sources, and 0 is nowhere.
struct Span {
  uint32_t start = 0;
  uint32_t length = 0;

  explicit operator bool() const { return start != 0; }
};

// A span as people and editors want it. Lines and columns count from 1, and columns count characters.
struct Location {
  std::string file;
  size_t line = 0;  // 0 for the file as a whole
  size_t column = 0;

  // "fleet.yaml:6:13"
  std::string text() const;
};

class SourceFile {
 public:
  SourceFile(std::string name, std::string text, uint32_t start);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  Span span(size_t offset, size_t length) const;
  size_t offset_of(Span span) const { return span.start - start_; }
  Location locate(size_t offset) const;
  size_t line_number(size_t offset) const { return line_index(offset) + 1; }
  // The line that holds this byte, without its break. It points into text().
  std::string_view line_at(size_t offset) const;

 private:
  size_t line_index(size_t offset) const;

  std::string name_;
  std::string text_;
  uint32_t start_;
  std::vector<uint32_t> line_starts_{0};
};

// Owns the text of a user's files, which never moves. The caller keeps their sum under 4 GiB.
class Sources {
 public:
  const SourceFile& add(std::string name, std::string text);
  const SourceFile& file_of(Span span) const;
  Location locate(Span span) const;

 private:
  std::deque<SourceFile> files_;
  uint32_t next_start_ = 1;
};

// The number of UTF-8 characters.
size_t count_characters(std::string_view text);

}  // namespace space
