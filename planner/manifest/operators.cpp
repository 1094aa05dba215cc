#include "planner/manifest/operators.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "support/base/diagnostic.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

double real_result(char sign, double left, double right) {
  if (sign == '+') return left + right;
  if (sign == '-') return left - right;
  if (sign == '*') return left * right;
  return sign == '/' ? left / right : std::fmod(left, right);
}

Number integer_result(char sign, int64_t left, int64_t right) {
  int64_t result = 0;
  const bool overflows = sign == '+'   ? __builtin_add_overflow(left, right, &result)
                         : sign == '-' ? __builtin_sub_overflow(left, right, &result)
                         : sign == '*' ? __builtin_mul_overflow(left, right, &result)
                                       : left == std::numeric_limits<int64_t>::min() && right == -1;
  if (overflows) refuse_value(fmt::format("{} {} {} overflows a whole number of 64 bits", left, sign, right));
  if (sign == '%') return left % right;
  if (sign != '/') return result;
  if (left % right == 0) return left / right;
  return static_cast<double>(left) / static_cast<double>(right);
}

Number calculate(char sign, Number left, Number right) {
  if ((sign == '/' || sign == '%') && as_real(right) == 0) refuse_value("division by zero");
  if (std::holds_alternative<int64_t>(left) && std::holds_alternative<int64_t>(right)) {
    return integer_result(sign, std::get<int64_t>(left), std::get<int64_t>(right));
  }
  return real_result(sign, as_real(left), as_real(right));
}

[[noreturn]] void refuse_key(const Value& map, std::string_view key) {
  constexpr size_t kMostCompared = 1000;
  NearestSpelling nearest(key);
  for (const Value& member : map.children.first(std::min(map.children.size(), kMostCompared))) {
    nearest.consider(member.key);
  }
  refuse_value("the map has no key " + in_quotes(key),
               nearest.best() ? fmt::format("did you mean {}?", in_quotes(*nearest.best()))
                              : "for a key that may be missing, write lookup(map, key, default)");
}

}  // namespace

bool is_less(Number left, Number right) {
  return left.index() == right.index() ? left < right : as_real(left) < as_real(right);
}

Value apply_operator(std::string_view sign, const Value& left, const Value& right, Workshop& workshop) {
  if (sign == "==" || sign == "!=") {
    workshop.charge(std::min(left.weight, right.weight));
    return boolean_value(are_equal(left, right) == (sign == "=="));
  }
  const Number first = number_of(left);
  const Number second = number_of(right);
  if (sign == "<" || sign == ">=") return boolean_value(is_less(first, second) == (sign == "<"));
  if (sign == ">" || sign == "<=") return boolean_value(is_less(second, first) == (sign == ">"));
  return workshop.number(calculate(sign.front(), first, second));
}

Value element_of(const Value& whole, const Value& index) {
  if (whole.is_faulty()) throw Unknown();
  if (whole.is_map()) {
    const Value* member = member_of(whole, text_of(index));
    if (member == nullptr) refuse_key(whole, index.text);
    return *member;
  }
  if (!whole.is_list()) refuse_value(fmt::format("only a list or a map has parts, and this is {}", shape_of(whole)));
  if (!parse_integer(text_of(index))) {
    refuse_value(fmt::format("a list has no {}", in_quotes(index.text)), "pick one of its items first, as in [0]");
  }
  const int64_t at = integer_of(index);
  if (at < 0 || at >= std::ssize(whole.children)) {
    refuse_value(fmt::format("there is no item {} in a list of {}", at, whole.children.size()),
                 "the first item is [0]");
  }
  return whole.children[static_cast<size_t>(at)];
}

}  // namespace space::planner
