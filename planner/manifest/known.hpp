#pragma once

#include <vector>

#include "planner/manifest/value_store.hpp"
#include "providers/sdk/address.hpp"

namespace space::planner {

// An operand that has been worked out for good.
struct Known {
  Value value{.shape = Value::Shape::kFaulty};
  std::vector<providers::Address> mentions;  // resources that went into it, on which its users depend
};

}  // namespace space::planner
