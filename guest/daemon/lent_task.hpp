#pragma once

#include <string>
#include <vector>

namespace space::guest {

// Runs `space-daemon TASK ARGUMENT…` as a command, and returns its exit code. The agent copies this program into a
// guest whose own daemon is too old for the task. The copy removes itself.
int run_lent_task(const std::vector<std::string>& argv);

}  // namespace space::guest
