#pragma once

#include <string>
#include <vector>

// The tasks of messages.hpp. Each runs in a child of the daemon, where it may wait.
namespace space::guest {

std::vector<std::string> task_names();
void run_task(const std::string& name, const std::vector<std::string>& arguments);

}  // namespace space::guest
