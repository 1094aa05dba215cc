#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "planner/manifest/value_store.hpp"
#include "support/base/json.hpp"

// The values that expressions work on. They are those of the manifest, so a number is text that reads as one. Each
// map is sorted by key. What does not suit an operation throws "bad_value".
namespace space::planner {

// Thrown on meeting a faulty value: the result is faulty too, and there is nothing to report.
class Unknown : public std::exception {};

using Number = std::variant<int64_t, double>;

[[noreturn]] void refuse_value(std::string cause, std::string remedy = {});

// What text without quotes stands for. Only the usual spelling counts, so `010` and `1.10` are strings.
Value::Scalar scalar_of(std::string_view text);
std::optional<Number> parse_number(std::string_view text);
double as_real(Number number);

// "a list", "text". It never shows the value.
std::string_view shape_of(const Value& value);

// The first takes sensitive text too.
std::string_view any_text_of(const Value& value);
std::string_view text_of(const Value& value);
Number number_of(const Value& value);
int64_t integer_of(const Value& value);
bool boolean_of(const Value& value);
std::span<const Value> list_of(const Value& value);
std::span<const Value> map_of(const Value& value);
// Null if the map has no such key.
const Value* member_of(const Value& map, std::string_view key);
bool are_equal(const Value& left, const Value& right);

Value boolean_value(bool truth);
// The text must outlive it.
Value text_value(std::string_view text);

// Makes values in a store, and counts the work against that of the whole fleet.
class Workshop {
 public:
  Workshop(ValueStore& store, uint64_t& work) : store_(&store), work_(&work) {}

  // Throws "too_large" past the fleet's limit.
  void charge(uint64_t weight);
  // Throws "too_large" for a result that is past its limit.
  static void check_weight(uint64_t weight);

  Value text(std::string_view text, bool is_sensitive = false);
  Value number(Number number);
  Value list(std::vector<Value> items) { return container(Value::Shape::kList, std::move(items)); }
  // The keys are distinct.
  Value map(std::vector<Value> members) { return container(Value::Shape::kMap, std::move(members)); }
  // What was written in YAML, as an operand. Throws "too_large" if it is too deep for a variable.
  Value operand(const Value& value, size_t depth = 0);

 private:
  Value container(Value::Shape shape, std::vector<Value> children);

  ValueStore* store_;
  uint64_t* work_;
};

// A resource becomes its address, and what is faulty null.
Json json_of(const Value& value);

}  // namespace space::planner
