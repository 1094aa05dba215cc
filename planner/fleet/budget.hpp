#pragma once

#include <cstddef>
#include <exception>

namespace space::planner {

// Bounds the time that a plan gives to paths and ranges, which can grow with the square of their number. It counts
// comparisons, so the same input always gives the same plan.
class Budget {
 public:
  struct Spent : std::exception {};

  Budget() = default;
  explicit Budget(size_t comparisons) : left_(comparisons) {}

  // Throws Spent.
  void spend(size_t comparisons) {
    if (comparisons > left_) {
      left_ = 0;
      throw Spent();
    }
    left_ -= comparisons;
  }

 private:
  size_t left_ = 20'000'000;
};

}  // namespace space::planner
