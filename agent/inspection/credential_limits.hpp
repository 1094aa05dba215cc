#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>

#include "agent/wire/terms.hpp"
#include "support/base/guarded.hpp"

namespace space::inspection {

using Moment = std::chrono::steady_clock::time_point;

// The rate limits of credentials. A gateway has one for all its VMs, and any thread may call it.
// VMs share a credential's count only if they share its value.
class CredentialLimits {
 public:
  // Past it, the count that was used least lately is forgotten.
  static constexpr size_t kMaxCounts = 16384;

  // Counts one use and gives zero, or gives the time until there is room for one.
  std::chrono::seconds take(const wire::Grant& grant, Moment now);

 private:
  struct Bucket {
    double used = 0;
    Moment at;
  };

  Guarded<std::map<std::string, Bucket>> buckets_;  // by the value's digest and the name
};

}  // namespace space::inspection
