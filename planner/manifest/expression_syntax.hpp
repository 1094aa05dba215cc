#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace space::planner {

struct Expression {
  enum class Form : uint8_t {
    kNull,
    kBoolean,
    kNumber,
    kString,
    kReference,  // `text` is its first word, and `names` follow: var.size, module.ci.pool
    kList,
    kIndex,   // a[b]
    kMember,  // a.text
    kCall,
    kOperator,
  };

  Form form = Form::kNull;
  std::string text;
  std::vector<std::string> names;
  std::vector<Expression> operands;
  size_t depth = 1;
};

// The parts of a text, in order: its own are strings, with each `$${{` unescaped. Throws "bad_expression".
std::vector<Expression> parse_interpolation(std::string_view text);

}  // namespace space::planner
