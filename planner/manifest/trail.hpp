#pragma once

#include <vector>

#include "providers/sdk/address.hpp"
#include "support/base/error.hpp"

namespace space::planner {

// What is being worked out, each for the one before.
using Trail = std::vector<const providers::Address*>;

// Puts an address on a trail for as long as it lives. Throws "cycle" if it is there already, and "too_large".
class TrailStep {
 public:
  TrailStep(Trail& trail, const providers::Address& address);
  TrailStep(const TrailStep&) = delete;
  TrailStep& operator=(const TrailStep&) = delete;
  ~TrailStep() { trail_->pop_back(); }

 private:
  Trail* trail_;
};

// For a trail that has come back to `again`.
Error cycle_error(const Trail& trail, const providers::Address& again);

}  // namespace space::planner
