#pragma once

#include <string>

#include "planner/state/lock.hpp"

namespace space::cli {

// Reads --lock-timeout. The wait tells who holds the lock.
planner::LockWait lock_wait_of(const std::string& timeout);

}  // namespace space::cli
