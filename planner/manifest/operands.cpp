#include "planner/manifest/operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "planner/manifest/limits.hpp"
#include "support/base/diagnostic.hpp"
#include "support/base/error.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

using Scalar = Value::Scalar;
using Shape = Value::Shape;

void require(const Value& value, Shape shape, std::string_view wanted) {
  if (value.is_faulty()) throw Unknown();
  if (value.shape == shape) return;
  refuse_value(fmt::format("this needs {}, not {}", wanted, shape_of(value)),
               value.is_resource() ? "for its name or its address as text, add .name or .address" : "");
}

std::string_view open_text_of(const Value& value, std::string_view wanted) {
  require(value, Shape::kText, wanted);
  if (value.is_sensitive) {
    refuse_value("a sensitive value cannot be looked into", "it can only be passed on, or placed in text");
  }
  return value.text;
}

bool is_number(const Value& value) { return value.scalar == Scalar::kInteger || value.scalar == Scalar::kNumber; }

std::string spelling_of(Number number) {
  return std::visit([](auto each) { return fmt::format("{}", each); }, number);
}

}  // namespace

void refuse_value(std::string cause, std::string remedy) {
  throw Error("bad_value", std::move(cause), std::move(remedy));
}

Scalar scalar_of(std::string_view text) {
  if (text == "true" || text == "false") return Scalar::kBoolean;
  const auto number = parse_number(text);
  if (!number || spelling_of(*number) != text) return Scalar::kString;
  return std::holds_alternative<int64_t>(*number) ? Scalar::kInteger : Scalar::kNumber;
}

std::optional<Number> parse_number(std::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789.-+eE") != std::string_view::npos) return std::nullopt;
  if (const auto integer = parse_integer(text)) return *integer;
  double real = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return real;
}

double as_real(Number number) {
  return std::visit([](auto each) { return static_cast<double>(each); }, number);
}

std::string_view shape_of(const Value& value) {
  constexpr std::array kScalars{"text", "a number", "a number", "a boolean"};
  constexpr std::array kShapes{"null", "text", "a list", "a map", "a resource", "unknown"};
  return value.is_text() ? kScalars.at(static_cast<size_t>(value.scalar))
                         : kShapes.at(static_cast<size_t>(value.shape));
}

std::string_view any_text_of(const Value& value) {
  require(value, Shape::kText, "text");
  return value.text;
}

std::string_view text_of(const Value& value) { return open_text_of(value, "text"); }

Number number_of(const Value& value) {
  const auto number = parse_number(open_text_of(value, "a number"));
  if (!number) refuse_value(in_quotes(value.text) + " is not a number", "to join text, write ${{ a }}${{ b }}");
  return *number;
}

int64_t integer_of(const Value& value) {
  const auto integer = parse_integer(open_text_of(value, "a whole number"));
  if (!integer) refuse_value(in_quotes(value.text) + " is not a whole number");
  return *integer;
}

bool boolean_of(const Value& value) {
  const std::string_view text = open_text_of(value, "true or false");
  if (text != "true" && text != "false") {
    refuse_value(in_quotes(text) + " is neither true nor false", "compare it, as in var.size > 0");
  }
  return text == "true";
}

std::span<const Value> list_of(const Value& value) {
  require(value, Shape::kList, "a list");
  return value.children;
}

std::span<const Value> map_of(const Value& value) {
  require(value, Shape::kMap, "a map");
  return value.children;
}

const Value* member_of(const Value& map, std::string_view key) {
  const auto members = map_of(map);
  const auto found = std::ranges::lower_bound(members, key, {}, &Value::key);
  return found == members.end() || found->key != key ? nullptr : &*found;
}

bool are_equal(const Value& left, const Value& right) {
  if (left.is_faulty() || right.is_faulty()) throw Unknown();
  if (left.shape != right.shape) return false;
  if (left.is_resource()) return left.text == right.text;
  if (left.is_text()) return text_of(left) == text_of(right);
  return std::ranges::equal(left.children, right.children, [&](const Value& one, const Value& other) {
    return (left.is_list() || one.key == other.key) && are_equal(one, other);
  });
}

Value boolean_value(bool truth) {
  Value value = text_value(truth ? "true" : "false");
  value.scalar = Scalar::kBoolean;
  return value;
}

Value text_value(std::string_view text) {
  return {.shape = Shape::kText, .weight = kWeightOfValue + static_cast<uint32_t>(text.size()), .text = text};
}

void Workshop::charge(uint64_t weight) {
  *work_ += weight;
  if (*work_ <= kMostWork.count()) return;
  throw Error("too_large",
              fmt::format("the fleet's expressions go through more than the limit of {}", kMostWork.text()),
              "work a large value out once, in a variable's default, and not in each instance");
}

void Workshop::check_weight(uint64_t weight) {
  if (weight <= kHeaviestResult.count()) return;
  throw Error("too_large", fmt::format("this value is larger than the limit of {}", kHeaviestResult.text()));
}

Value Workshop::text(std::string_view text, bool is_sensitive) {
  check_weight(text.size());
  charge(text.size());
  Value value = text_value(store_->keep(text));
  value.is_sensitive = is_sensitive;
  return value;
}

Value Workshop::number(Number number) {
  constexpr double kLargestExact = 9'007'199'254'740'992.0;
  if (const auto* real = std::get_if<double>(&number)) {
    if (!std::isfinite(*real)) refuse_value("the result is too large for a number");
    if (*real == std::floor(*real) && std::abs(*real) <= kLargestExact) number = static_cast<int64_t>(*real);
  }
  Value value = text(spelling_of(number));
  value.scalar = std::holds_alternative<int64_t>(number) ? Scalar::kInteger : Scalar::kNumber;
  return value;
}

Value Workshop::container(Shape shape, std::vector<Value> children) {
  Value value{.shape = shape};
  if (value.is_map()) std::ranges::sort(children, {}, &Value::key);
  uint64_t weight = kWeightOfValue;
  for (Value& child : children) {
    if (value.is_list()) {
      child.key = {};
      child.key_span = {};
    }
    weight += std::max(child.weight, kWeightOfValue) + child.key.size();
    value.is_sensitive = value.is_sensitive || child.is_sensitive;
  }
  check_weight(weight);
  charge(children.size() * kWeightOfValue);
  value.weight = static_cast<uint32_t>(weight);
  value.children = store_->keep(children);
  return value;
}

Value Workshop::operand(const Value& value, size_t depth) {
  if (depth > kDeepestVariable) {
    throw Error("too_large", fmt::format("this value is nested deeper than the limit of {} levels", kDeepestVariable));
  }
  Value result = value;
  result.has_expression = false;
  if (value.children.empty()) return result;
  std::vector<Value> children;
  children.reserve(value.children.size());
  for (const Value& child : value.children) children.push_back(operand(child, depth + 1));
  const Value made = container(value.shape, std::move(children));
  result.children = made.children;
  result.weight = made.weight;
  return result;
}

Json json_of(const Value& value) {
  if (value.is_list()) {
    Json items = Json::array();
    for (const Value& item : value.children) items.push_back(json_of(item));
    return items;
  }
  if (value.is_map()) {
    Json::Members members;
    for (const Value& member : value.children) members.emplace_back(member.key, json_of(member));
    return Json::object(std::move(members));
  }
  if (!value.is_text() && !value.is_resource()) return {};
  if (value.scalar == Scalar::kBoolean) return value.text == "true";
  return is_number(value) ? std::visit([](auto each) { return Json(each); }, number_of(value)) : Json(value.text);
}

}  // namespace space::planner
