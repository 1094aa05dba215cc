#include "planner/manifest/expressions.hpp"

#include <string>
#include <vector>

#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

constexpr std::string_view kOpening = "${{";
constexpr std::string_view kClosing = "}}";
constexpr std::string_view kCountIndex = "count.index";

std::string result_of(std::string_view expression, const Scope& scope) {
  if (expression != kCountIndex) {
    throw Error("bad_expression", "the expression " + in_quotes(expression) + " is not supported yet",
                nearest_spelling(expression, std::array{kCountIndex})
                    ? "did you mean \"count.index\"?"
                    : "only ${{ count.index }} is; to mean the text itself, write $${{");
  }
  if (!scope.count_index) {
    throw Error("bad_expression", "count.index has no value here",
                "it works in the other keys of a resource with a count");
  }
  return std::to_string(*scope.count_index);
}

std::string interpolate(std::string_view text, const Scope& scope) {
  std::string result;
  for (size_t at = text.find(kOpening); at != std::string_view::npos; at = text.find(kOpening)) {
    const std::string_view before = text.substr(0, at);
    text.remove_prefix(at + kOpening.size());
    if (before.ends_with('$')) {
      result.append(before.substr(0, at - 1)).append(kOpening);
      continue;
    }
    const size_t end = text.find(kClosing);
    if (end == std::string_view::npos) {
      throw Error("bad_expression", "${{ is not closed by }}", "close it; to mean the text itself, write $${{");
    }
    result.append(before).append(result_of(trim(text.substr(0, end)), scope));
    text.remove_prefix(end + kClosing.size());
  }
  return result.append(text);
}

}  // namespace

Value evaluate(const Value& value, const Scope& scope, ValueStore& store, providers::Reading& reading) {
  if (!value.has_expression) return value;
  Value result = value;
  result.has_expression = false;
  if (value.is_text()) {
    try {
      result.text = store.keep(interpolate(value.text, scope));
    } catch (const Error& error) {
      reading.error({value.span, error.cause(), error.remedy()});
      result.shape = Value::Shape::kFaulty;
    }
    return result;
  }
  std::vector<Value> children;
  children.reserve(value.children.size());
  for (const Value& child : value.children) children.push_back(evaluate(child, scope, store, reading));
  result.children = store.keep(children);
  return result;
}

}  // namespace space::planner
