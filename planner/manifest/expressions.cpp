#include "planner/manifest/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "planner/manifest/functions.hpp"
#include "planner/manifest/limits.hpp"
#include "planner/manifest/operators.hpp"
#include "support/base/error.hpp"
#include "support/base/suggest.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using Form = Expression::Form;

// Each of the other limits on depth is safe for the stack alone. This one bounds their product.
constexpr size_t kMostLevels = 1500;

class Level {
 public:
  explicit Level(size_t& depth) : depth_(&depth) { ++depth; }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --*depth_; }

 private:
  size_t* depth_;
};

bool is_of_instance(const Expression& reference) { return reference.text == "count" || reference.text == "each"; }

const Value& instance_value(const Expression& reference, const Scope& scope) {
  constexpr std::array kNames{"count.index", "each.key", "each.value"};
  const std::string name = reference.text + "." + join(reference.names, ".");
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    const auto nearest = nearest_spelling(name, kNames);
    throw Error("bad_expression", "unknown name " + in_quotes(name),
                name.find('-') != std::string::npos ? "to subtract, put spaces around the minus"
                : nearest                           ? fmt::format("did you mean \"{}\"?", *nearest)
                                                    : "an instance has count.index, or each.key and each.value");
  }
  const auto& value = *std::array{&scope.count_index, &scope.each_key, &scope.each_value}.at(found - kNames.begin());
  if (!value) {
    throw Error("bad_expression", name + " has no value here",
                fmt::format("it works in the other keys of a resource with a {}",
                            reference.text == "count" ? "count" : "for_each"));
  }
  return *value;
}

// Messages need a place for every part of a result, and what was worked out or came from a flag has none.
Value placed_at(Value value, Span span, ValueStore& store, Workshop& workshop) {
  if (value.span) return value;
  value.span = span;
  workshop.charge(value.children.size() * kWeightOfValue);
  std::vector<Value> children(value.children.begin(), value.children.end());
  for (Value& child : children) {
    if (value.is_map() && !child.key_span) child.key_span = span;
    child = placed_at(child, span, store, workshop);
  }
  if (!children.empty()) value.children = store.keep(children);
  return value;
}

}  // namespace

// The expressions of one text.
class Evaluator::Run {
 public:
  Run(const Scope& scope, Names& names, Workshop& workshop, size_t& depth)
      : scope_(&scope), names_(&names), workshop_(&workshop), depth_(&depth) {}

  Value result_of(const std::vector<Expression>& parts) {
    for (const Expression& part : parts) check(part);
    if (parts.size() == 1) return run(parts.front());
    std::string text;
    bool is_sensitive = false;
    for (const Expression& part : parts) {
      const Value value = run(part);
      if (value.is_list()) refuse_value("a list cannot be a part of a text", "write join(', ', list)");
      text += any_text_of(value);
      is_sensitive = is_sensitive || value.is_sensitive;
      Workshop::check_weight(text.size());
    }
    return workshop_->text(text, is_sensitive);
  }

 private:
  // Also what will be skipped, so that a wrong name does not wait for other values of the variables.
  void check(const Expression& expression) {
    workshop_->charge(kWeightOfValue / 4);
    if (expression.form == Form::kCall) find_function(expression.text, expression.operands.size());
    if (expression.form == Form::kReference && is_of_instance(expression)) instance_value(expression, *scope_);
    if (expression.form == Form::kReference && !is_of_instance(expression)) names_->require(expression);
    for (const Expression& operand : expression.operands) check(operand);
  }

  Value run(const Expression& expression) {
    const Level level(*depth_);
    if (*depth_ > kMostLevels) throw Error("too_large", "this value needs too long a chain of others");
    switch (expression.form) {
      case Form::kNull:
        return {};
      case Form::kBoolean:
        return boolean_value(expression.text == "true");
      case Form::kNumber:
        return number(expression.text);
      case Form::kString:
        return text_value(expression.text);
      case Form::kReference:
        return reference(expression);
      case Form::kList:
        return workshop_->list(run_each(expression.operands));
      case Form::kCall:
        return call(expression);
      case Form::kOperator:
        return operation(expression);
      case Form::kIndex:
      case Form::kMember:
        break;
    }
    return part(expression);
  }

  std::vector<Value> run_each(const std::vector<Expression>& expressions) {
    std::vector<Value> values;
    values.reserve(expressions.size());
    for (const Expression& expression : expressions) values.push_back(run(expression));
    return values;
  }

  Value number(const std::string& digits) {
    const auto number = parse_number(digits);
    if (!number || (digits.find('.') == std::string::npos && !parse_integer(digits))) {
      throw Error("bad_expression", in_quotes(digits) + " overflows a whole number of 64 bits");
    }
    return workshop_->number(*number);
  }

  Value reference(const Expression& reference) {
    if (is_of_instance(reference)) return instance_value(reference, *scope_);
    if (scope_->revealed && reference.text == "var" && reference.names.front() == scope_->revealed->first) {
      return scope_->revealed->second;
    }
    return names_->value_of(reference);
  }

  Value part(const Expression& expression) {
    const Value whole = run(expression.operands.front());
    if (expression.form == Form::kIndex) return element_of(whole, run(expression.operands.back()));
    if (whole.is_resource()) return workshop_->text(names_->attribute_of(whole, expression.text));
    return element_of(whole, text_value(expression.text));
  }

  Value call(const Expression& expression) {
    const Function& function = find_function(expression.text, expression.operands.size());
    if (function.call != nullptr) return function.call(run_each(expression.operands), *workshop_);
    return run(expression.operands[boolean_of(run(expression.operands[0])) ? 1 : 2]);
  }

  Value operation(const Expression& expression) {
    const std::string& sign = expression.text;
    const Value left = run(expression.operands.front());
    if (sign == "!") return boolean_value(!boolean_of(left));
    if (expression.operands.size() == 1) return apply_operator(sign, text_value("0"), left, *workshop_);
    if (sign == "&&") return boolean_value(boolean_of(left) && boolean_of(run(expression.operands.back())));
    if (sign == "||") return boolean_value(boolean_of(left) || boolean_of(run(expression.operands.back())));
    return apply_operator(sign, left, run(expression.operands.back()), *workshop_);
  }

  const Scope* scope_;
  Names* names_;
  Workshop* workshop_;
  size_t* depth_;
};

Value Evaluator::evaluate_text(const Value& value, const Scope& scope, Names& names, ValueStore& store) {
  try {
    auto known = parsed_.find(value.text);
    if (known == parsed_.end()) known = parsed_.emplace(value.text, parse_interpolation(value.text)).first;
    Workshop tools = workshop(store);
    return placed_at(Run(scope, names, tools, depth_).result_of(known->second), value.span, store, tools);
  } catch (const Unknown&) {
    // Ignored: its cause has been reported, or is a variable that may have no value.
  } catch (const Error& error) {
    if (error.code() != "bad_value" || (!scope.revealed && !scope.is_trial)) {
      names.error({value.span, error.cause(), error.remedy()});
    } else if (scope.revealed) {
      names.error({value.span, "this cannot be worked out for the sensitive value", "look at the types that it needs"});
    }
  }
  return {.shape = Value::Shape::kFaulty};
}

Value Evaluator::evaluate(const Value& value, const Scope& scope, Names& names, ValueStore& store) {
  if (!value.has_expression || value.is_faulty()) return value;
  const Level level(depth_);
  if (value.is_text()) {
    Value result = evaluate_text(value, scope, names, store);
    if (!result.origin) result.origin = result.span;
    result.span = value.span;
    result.key = value.key;
    result.key_span = value.key_span;
    return result;
  }
  Value result = value;
  result.has_expression = false;
  uint64_t weight = kWeightOfValue;
  std::vector<Value> children;
  children.reserve(value.children.size());
  for (const Value& written : value.children) {
    const Value child = evaluate(written, scope, names, store);
    if (value.is_list() && written.has_expression && child.shape == Value::Shape::kNothing) continue;
    weight += child.weight + child.key.size();
    if (weight > kHeaviestFleet.count()) {
      names.error({value.place(), "worked out, this is larger than the limit of " + kHeaviestFleet.text(), ""});
      return {.shape = Value::Shape::kFaulty, .span = value.span, .key_span = value.key_span, .key = value.key};
    }
    result.is_sensitive = result.is_sensitive || child.is_sensitive;
    children.push_back(child);
  }
  result.weight = static_cast<uint32_t>(weight);
  result.children = store.keep(children);
  return result;
}

}  // namespace space::planner
