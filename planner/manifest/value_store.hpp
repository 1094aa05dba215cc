#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

#include "providers/sdk/value.hpp"

namespace space::planner {

using providers::Value;

// Owns the text and the children that values point to, until it ends.
class ValueStore {
 public:
  std::string_view keep(std::string_view text) { return {copy(std::span(text)), text.size()}; }
  std::span<const Value> keep(std::span<const Value> values) { return {copy(values), values.size()}; }

 private:
  template <typename T>
  const T* copy(std::span<const T> items) {
    T* place = std::pmr::polymorphic_allocator<T>(&memory_).allocate(std::max<size_t>(items.size(), 1));
    std::uninitialized_copy(items.begin(), items.end(), place);
    return place;
  }

  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace space::planner
