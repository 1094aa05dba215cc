#pragma once

#include <cstdint>

#include "support/policy/policy.hpp"

// What a gateway lets one VM use. Policies can only lower these.
namespace space::policy {

constexpr int64_t kMostConnections = 512;
constexpr Rate kHighestRate{.count = 600'000, .seconds = 60};
constexpr int64_t kMostBandwidth = int64_t{4} << 30;

}  // namespace space::policy
