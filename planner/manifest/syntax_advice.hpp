#pragma once

#include <string>

#include "support/base/diagnostic.hpp"

namespace space::planner {

// Where and why yaml-cpp gave up.
struct SyntaxFailure {
  std::string message;
  size_t offset = 0;
  size_t last_good = 0;  // what comes before this was read, and holds no open quote
  Span open_bracket;     // the innermost [ or { that was open
};

// yaml-cpp's messages name its own states. This says what the author did, and what to write instead.
Mistake explain_syntax_failure(const SourceFile& file, const SyntaxFailure& failure);

Mistake unclosed_quote(const SourceFile& file, size_t opening);

}  // namespace space::planner
