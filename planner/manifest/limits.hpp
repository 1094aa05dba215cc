#pragma once

#include <cstddef>
#include <cstdint>

#include "support/base/units.hpp"

namespace space::planner {

constexpr Bytes kLargestFile = Bytes::mib(32);
constexpr Bytes kLargestFolder = Bytes::mib(128);
constexpr size_t kDeepestNesting = 64;
constexpr int64_t kMostResources = 200'000;
constexpr size_t kMostEdges = 2'000'000;
constexpr size_t kLongestKey = 128;  // of for_each
constexpr size_t kMostChecks = 10'000;

constexpr size_t kMostModules = 1000;
constexpr size_t kDeepestModule = 16;
constexpr size_t kMostVariables = 200'000;  // and as many outputs, over all inclusions
constexpr size_t kMostSensitiveVariables = 100;
constexpr Bytes kLargestSensitiveValue(64 << 10);

constexpr Bytes kLongestExpression(16 << 10);
constexpr size_t kDeepestExpression = 64;
constexpr size_t kDeepestVariable = 32;  // or output
constexpr size_t kLongestChain = 256;    // of values and templates that each need the next
constexpr Bytes kHeaviestResult = Bytes::mib(32);
constexpr Bytes kMostWork = Bytes::gib(1);  // the weight of all that expressions make and go through

// A fleet's weight is its size with every alias and every count written out: its text, and this much for each value.
constexpr uint32_t kWeightOfValue = 64;
constexpr Bytes kHeaviestFleet = Bytes::mib(256);

}  // namespace space::planner
