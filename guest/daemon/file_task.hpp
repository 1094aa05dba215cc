#pragma once

#include "guest/protocol/messages.hpp"

namespace space::guest {

// Runs task::kFile in a child of the daemon, and returns its exit code. It takes on the user itself, so that a failure
// at that has a code too.
int run_file_task(const Start& start);

}  // namespace space::guest
