#pragma once

#include <cstddef>

namespace space::gateway {

// The memory that one VM's connections hold in buffers and in HTTP/2 sessions.
struct Budget {
  static constexpr size_t kLimit = 64 << 20;

  // From here on connections read less ahead, so that traffic which is merely slow stays below the limit.
  bool tight() const { return used > kLimit / 4; }
  bool exceeded() const { return used > kLimit; }

  size_t used = 0;
};

}  // namespace space::gateway
