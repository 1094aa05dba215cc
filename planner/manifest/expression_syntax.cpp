#include "planner/manifest/expression_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "planner/manifest/limits.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"

namespace space::planner {
namespace {

using Form = Expression::Form;

constexpr std::string_view kOpening = "${{";
constexpr std::string_view kClosing = "}}";
constexpr std::string_view kEscapeIt = "to mean the text itself, write $${{";

struct Operator {
  std::string_view sign;
  int binding;
};
// A longer sign comes before its own beginning.
constexpr std::array<Operator, 13> kOperators{{{"||", 1},
                                               {"&&", 2},
                                               {"==", 3},
                                               {"!=", 3},
                                               {"<=", 4},
                                               {">=", 4},
                                               {"<", 4},
                                               {">", 4},
                                               {"+", 5},
                                               {"-", 5},
                                               {"*", 6},
                                               {"/", 6},
                                               {"%", 6}}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_in_word(char c) { return is_letter(c) || is_digit(c); }
bool is_in_name(char c) { return is_in_word(c) || c == '-'; }

[[noreturn]] void refuse(std::string cause, std::string_view help) {
  throw Error("bad_expression", std::move(cause), std::string(help));
}

[[noreturn]] void refuse_depth() {
  refuse(fmt::format("this expression is nested deeper than the limit of {} levels", kDeepestExpression),
         "move a part of it into a variable's default");
}

// Reads one expression, and its closing braces, off the front of `rest`.
class Parser {
 public:
  explicit Parser(std::string_view& rest) : rest_(&rest), size_at_start_(rest.size()) {}

  Expression parse() {
    Expression expression = binary(1);
    expect(kClosing);
    return expression;
  }

 private:
  char peek() {
    rest_->remove_prefix(std::min(rest_->find_first_not_of(" \t\n"), rest_->size()));
    if (size_at_start_ - rest_->size() > kLongestExpression.count()) {
      refuse("this expression is longer than the limit of " + kLongestExpression.text(),
             "put long lists and text in a variable");
    }
    return rest_->empty() ? '\0' : rest_->front();
  }

  bool take(std::string_view sign) {
    if (peek() != sign.front() || !rest_->starts_with(sign)) return false;
    rest_->remove_prefix(sign.size());
    return true;
  }

  std::string take_while(bool (*fits)(char)) {
    std::string taken(rest_->begin(), std::ranges::find_if_not(*rest_, fits));
    rest_->remove_prefix(taken.size());
    return taken;
  }

  void expect(std::string_view sign) {
    if (!take(sign)) refuse_next(fmt::format("\"{}\"", sign));
  }

  [[noreturn]] void refuse_next(std::string_view wanted) {
    const char next = peek();
    if (rest_->find(kClosing) == std::string_view::npos) {
      refuse("${{ is not closed by }}", fmt::format("close it; {}", kEscapeIt));
    }
    const std::string_view found = rest_->substr(0, std::max(rest_->find_first_of(" \n"), size_t{1}));
    refuse(fmt::format("the expression needs {} where it has {}", wanted, in_quotes(found)),
           next == '?'   ? "the conditional is written if(condition, a, b)"
           : next == '=' ? "compare with =="
                         : kEscapeIt);
  }

  static Expression joined(Form form, std::string text, std::vector<Expression> operands) {
    Expression expression{.form = form, .text = std::move(text), .operands = std::move(operands)};
    for (const Expression& operand : expression.operands) {
      expression.depth = std::max(expression.depth, operand.depth + 1);
    }
    if (expression.depth > kDeepestExpression) refuse_depth();
    return expression;
  }

  template <typename... Operands>
  static Expression made(Form form, std::string_view text, Operands... operands) {
    std::vector<Expression> all;
    (all.push_back(std::move(operands)), ...);
    return joined(form, std::string(text), std::move(all));
  }

  Expression binary(int least_binding) {
    Expression left = unary();
    while (true) {
      const auto is_next = [&](const Operator& each) { return each.binding >= least_binding && take(each.sign); };
      const auto* found = std::ranges::find_if(kOperators, is_next);
      if (found == kOperators.end()) return left;
      left = made(Form::kOperator, found->sign, std::move(left), binary(found->binding + 1));
    }
  }

  Expression unary() {
    if (++nesting_ > kDeepestExpression) refuse_depth();
    Expression result = take("!")   ? made(Form::kOperator, "!", unary())
                        : take("-") ? made(Form::kOperator, "-", unary())
                                    : with_suffixes(primary());
    --nesting_;
    return result;
  }

  Expression with_suffixes(Expression value) {
    while (true) {
      if (take(".")) {
        value = made(Form::kMember, name(), std::move(value));
      } else if (take("[")) {
        value = made(Form::kIndex, "", std::move(value), binary(1));
        expect("]");
      } else {
        return value;
      }
    }
  }

  Expression primary() {
    const char next = peek();
    if (is_digit(next)) return number();
    if (next == '"' || next == '\'') return string(next);
    if (is_letter(next)) return word();
    if (take("[")) return joined(Form::kList, "", items("]"));
    if (!take("(")) refuse_next("a value");
    Expression inside = binary(1);
    expect(")");
    return inside;
  }

  std::vector<Expression> items(std::string_view closing) {
    std::vector<Expression> all;
    while (!take(closing)) {
      all.push_back(binary(1));
      if (take(",")) continue;
      expect(closing);
      break;
    }
    return all;
  }

  Expression number() {
    std::string digits = take_while(is_digit);
    if (rest_->size() > 1 && rest_->front() == '.' && is_digit((*rest_)[1]) && take(".")) {
      digits += "." + take_while(is_digit);
    }
    if (const std::string unit = take_while(is_in_word); !unit.empty()) {
      refuse(in_quotes(digits + unit) + " is not a number", "put text in quotes, and a unit after the braces");
    }
    return {Form::kNumber, std::move(digits)};
  }

  Expression string(char quote) {
    constexpr std::string_view kEscapes = "nt\\\"'";
    constexpr std::string_view kMeanings = "\n\t\\\"'";
    std::string text;
    for (size_t at = 1; at < rest_->size(); ++at) {
      const char c = (*rest_)[at];
      if (c == quote) {
        rest_->remove_prefix(at + 1);
        return {Form::kString, std::move(text)};
      }
      const size_t escape = c == '\\' && at + 1 < rest_->size() ? kEscapes.find((*rest_)[at + 1]) : kEscapes.npos;
      if (escape != kEscapes.npos) ++at;
      text += escape == kEscapes.npos ? c : kMeanings[escape];
    }
    refuse("a quote in this expression is not closed", kEscapeIt);
  }

  std::string name() {
    std::string taken = take_while(is_in_name);
    if (taken.empty()) refuse_next("a name");
    return taken;
  }

  Expression word() {
    std::string first = take_while(is_in_word);
    if (first == "null") return {};
    if (first == "true" || first == "false") return {Form::kBoolean, std::move(first)};
    if (take("(")) return joined(Form::kCall, std::move(first), items(")"));
    Expression reference{Form::kReference, std::move(first)};
    const size_t names = reference.text == "module" ? 2 : 1;
    while (reference.names.size() < names && take(".")) reference.names.push_back(name());
    return reference;
  }

  std::string_view* rest_;
  size_t size_at_start_;
  size_t nesting_ = 0;
};

}  // namespace

std::vector<Expression> parse_interpolation(std::string_view text) {
  std::vector<Expression> parts;
  std::string own;
  const auto end_own_text = [&] {
    if (!own.empty()) parts.push_back({Form::kString, std::exchange(own, "")});
  };
  for (size_t at = text.find(kOpening); at != std::string_view::npos; at = text.find(kOpening)) {
    const std::string_view before = text.substr(0, at);
    text.remove_prefix(at + kOpening.size());
    if (before.ends_with('$')) {
      own.append(before.substr(0, at - 1)).append(kOpening);
      continue;
    }
    own.append(before);
    end_own_text();
    parts.push_back(Parser(text).parse());
  }
  own.append(text);
  end_own_text();
  return parts;
}

}  // namespace space::planner
