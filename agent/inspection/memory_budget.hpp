#pragma once

#include <cstddef>
#include <memory>

namespace space::inspection {

// The memory that masking may take for one VM, whose guest decides how many responses are under way.
class MemoryBudget {
 public:
  static constexpr size_t kBytes = 128 << 20;

  struct GiveBack {
    void operator()(MemoryBudget* budget) const { budget->used_ -= bytes; }
    size_t bytes;
  };
  using Lease = std::unique_ptr<MemoryBudget, GiveBack>;

  // Empty if so much is not left. It must end before the budget does.
  Lease lease(size_t bytes) {
    if (bytes > kBytes - used_) return {};
    used_ += bytes;
    return {this, GiveBack{bytes}};
  }

 private:
  size_t used_ = 0;
};

}  // namespace space::inspection
