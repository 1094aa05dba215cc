#pragma once

#include <chrono>
#include <map>
#include <string>

#include "support/base/guarded.hpp"
#include "support/policy/credential.hpp"

namespace space::inspection {

using Moment = std::chrono::steady_clock::time_point;

// The rate limits of credentials. A gateway has one for all its VMs, and any thread may call it.
class CredentialLimits {
 public:
  // Counts one use and gives zero, or gives the time until there is room for one.
  std::chrono::seconds take(const policy::Credential& credential, Moment now);

 private:
  struct Bucket {
    double used = 0;
    Moment at;
  };

  Guarded<std::map<std::string, Bucket>> buckets_;
};

}  // namespace space::inspection
