#pragma once

#include <optional>
#include <vector>

#include "planner/manifest/expressions.hpp"
#include "providers/sdk/schema.hpp"

namespace space::planner {

class Site;

// The instances that a declaration stands for, in the order of their addresses.
class InstanceKeys {
 public:
  using Key = decltype(providers::Address::key);

  // Works out the declaration's count or for_each.
  static InstanceKeys of(const Value& body, const providers::Schema& schema, Site& site, Workshop& workshop);

  // False after a mistake, or where a variable has no value. There are none then.
  bool are_known() const { return are_known_; }
  bool is_single() const { return form_ == Form::kSingle; }
  bool is_counted() const { return form_ == Form::kCount; }
  size_t size() const { return size_; }
  Key key(size_t index) const;
  std::optional<size_t> index_of(const Key& key) const;
  // Past the last instance, it is the scope of a trial.
  Scope scope(size_t index, Workshop& workshop) const;

 private:
  enum class Form : uint8_t { kSingle, kCount, kForEach };

  Form form_ = Form::kSingle;
  bool are_known_ = true;
  size_t size_ = 1;
  std::span<const Value> each_;
};

}  // namespace space::planner
