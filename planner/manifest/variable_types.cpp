#include "planner/manifest/variable_types.hpp"

#include <fmt/core.h>

#include "providers/sdk/types.hpp"
#include "support/base/text.hpp"

namespace space::planner {
namespace {

namespace types = providers::types;

std::optional<Value> scalar_as(VariableType type, std::string_view text, Workshop& workshop) {
  if (type == VariableType::kString) return text_value(text);
  if (type == VariableType::kBoolean) {
    const std::string word = to_lower(text);
    return word == "true" || word == "false" ? std::optional(boolean_value(word == "true")) : std::nullopt;
  }
  const auto number = parse_number(text);
  if (!number || (type != VariableType::kNumber && type != VariableType::kInteger)) return std::nullopt;
  const Value value = workshop.number(*number);
  return type == VariableType::kNumber || value.scalar == Value::Scalar::kInteger ? std::optional(value) : std::nullopt;
}

}  // namespace

Value as_type(VariableType type, Value value, std::string_view name, bool is_secret, Workshop& workshop) {
  if (type == VariableType::kAny || value.is_faulty() || value.shape == Value::Shape::kNothing ||
      (type == VariableType::kList && value.is_list()) || (type == VariableType::kMap && value.is_map())) {
    return value;
  }
  if (const auto scalar = value.is_text() ? scalar_as(type, value.text, workshop) : std::nullopt) {
    value.text = scalar->text;
    value.scalar = scalar->scalar;
    return value;
  }
  constexpr std::array kWanted{"a string", "an integer", "a number", "true or false", "a list", "a map"};
  constexpr std::array kExamples{"", "", "", "", "write it as [a, b]", "write it as {a: 1, b: 2}"};
  const auto index = static_cast<size_t>(type);
  const std::string found = !value.is_text() ? std::string(shape_of(value))
                            : is_secret      ? "this sensitive value"
                                             : in_quotes(value.text);
  refuse_value(fmt::format("{} must be {}, not {}", name, kWanted.at(index), found),
               value.is_resource() ? "a variable that takes a resource has the type any" : kExamples.at(index));
}

const providers::Record& variable_keys() {
  static const providers::Record record = [] {
    const auto names = enum_names(VariableType{});
    const providers::Record rule{
        {{.name = "condition", .type = types::anything(), .doc = "An expression that must be true.", .required = true},
         {.name = "message", .type = types::anything(), .doc = "The error if it is not.", .required = true}}};
    return providers::Record{{{.name = "type",
                               .type = types::choice({names.begin(), names.end()}),
                               .doc = "What its value must be.",
                               .fallback = "any",
                               .is_literal = true},
                              {.name = "default",
                               .type = types::anything(),
                               .doc = "Its value if none is given. Without one, it is required."},
                              {.name = "description", .type = types::text(Bytes(64 << 10)), .doc = "What it is for."},
                              {.name = "validation",
                               .type = types::list(types::record(rule)),
                               .doc = "Conditions on its value.",
                               .is_literal = true},
                              {.name = "sensitive",
                               .type = types::boolean(),
                               .doc = "Keeps its value out of plans, state and messages.",
                               .fallback = false,
                               .is_literal = true}}};
  }();
  return record;
}

}  // namespace space::planner
