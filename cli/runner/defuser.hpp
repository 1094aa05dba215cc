#pragma once

#include <string>
#include <string_view>

namespace space::cli {

// Rewrites one stream so that the runner of GitHub Actions finds no command in it: neither "::" at the start of a line
// nor "##[" anywhere. The character that would complete one becomes its JSON escape, so JSON keeps its value.
// The stream may come in pieces of any size, and nothing is held back.
class Defuser {
 public:
  std::string defuse(std::string_view bytes);
  // A line break, unless the stream stands at the start of a line.
  std::string end_line();
  // Whether what another program writes next could complete a command.
  bool is_half_way() const { return hashes_ > 0 || place_ == Place::kAfterFirstColon; }

 private:
  enum class Place { kStart, kAfterBlanks, kAfterFirstColon, kFurtherOn };

  Place place_ = Place::kStart;
  size_t hashes_ = 0;
};

}  // namespace space::cli
