#pragma once

#include <cstdint>
#include <string_view>

#include "support/base/json.hpp"

// A sandbox's use of its processors, memory and disk, as its guest tells it.
namespace space::server::e2b {

// For /bin/sh.
constexpr const char* kUsageScript =
    "head -n 1 /proc/stat; sleep 0.1; head -n 1 /proc/stat; cat /proc/meminfo; stat -f -c 'disk %S %b %f' /";

// One of the SDK's metrics, from what that script has printed. Throws "bad_guest".
Json read_usage(std::string_view printed, int cpus, int64_t unix_seconds);

}  // namespace space::server::e2b
