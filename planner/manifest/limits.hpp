#pragma once

#include <cstddef>
#include <cstdint>

#include "support/base/units.hpp"

namespace space::planner {

constexpr Bytes kLargestFile = Bytes::mib(32);
constexpr Bytes kLargestFolder = Bytes::mib(128);
constexpr size_t kDeepestNesting = 64;
constexpr int64_t kMostResources = 200'000;

// A fleet's weight is its size with every alias and every count written out: its text, and this much for each value.
constexpr uint32_t kWeightOfValue = 64;
constexpr Bytes kHeaviestFleet = Bytes::mib(256);

}  // namespace space::planner
