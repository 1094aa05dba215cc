#pragma once

#include <cstdint>
#include <optional>

#include "planner/manifest/value_store.hpp"
#include "providers/sdk/reading.hpp"

namespace space::planner {

// What expressions can name.
struct Scope {
  std::optional<int64_t> count_index;
};

// The value with each `${{ … }}` worked out and each `$${{` unescaped, so that schemas never see either. Text with a
// mistake becomes faulty. What is new lives in `store`.
Value evaluate(const Value& value, const Scope& scope, ValueStore& store, providers::Reading& reading);

}  // namespace space::planner
