#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "planner/manifest/expression_syntax.hpp"
#include "planner/manifest/operands.hpp"
#include "support/base/diagnostic.hpp"

namespace space::planner {

// What references mean where an expression is written, other than `count` and `each`.
class Names {
 public:
  virtual ~Names() = default;

  // Throws "bad_expression" if it names nothing, or Unknown if another mistake may have hidden what it names.
  virtual void require(const Expression& reference) = 0;
  // Of a reference that require() has passed.
  virtual Value value_of(const Expression& reference) = 0;
  // Such as its name. It makes an edge.
  virtual std::string attribute_of(const Value& resource, std::string_view attribute) = 0;
  virtual void error(const Mistake& mistake) = 0;
};

struct Scope {
  std::optional<Value> count_index;
  std::optional<Value> each_key;
  std::optional<Value> each_value;
  // For a resource with no instance: names are checked, and what cannot be worked out is no mistake.
  bool is_trial = false;
  // A variable that is seen as this, as a sensitive one is by its own validation. No message then shows a value.
  std::optional<std::pair<std::string_view, Value>> revealed;
};

// Works out the expressions of one fleet. Names may call it again.
class Evaluator {
 public:
  // The value with each `${{ … }}` worked out and each `$${{` unescaped, so that schemas never see either. Text with a
  // mistake becomes faulty, and an item of a list that works out to null is left out. What is new lives in `store`.
  Value evaluate(const Value& value, const Scope& scope, Names& names, ValueStore& store);

  Workshop workshop(ValueStore& store) { return {store, work_}; }

 private:
  class Run;

  Value evaluate_text(const Value& value, const Scope& scope, Names& names, ValueStore& store);

  std::unordered_map<std::string_view, std::vector<Expression>> parsed_;  // by their text, which the files own
  uint64_t work_ = 0;
  size_t depth_ = 0;
};

}  // namespace space::planner
