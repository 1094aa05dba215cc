#pragma once

#include "cli/stack/home.hpp"

namespace space::cli {

// The embedded server collects audit entries. This goes with its last caller.
inline void start_collector(const Home& /*home*/) {}

}  // namespace space::cli
