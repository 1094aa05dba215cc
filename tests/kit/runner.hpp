#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace space::test {

// The lines of a step's output in which the runner of GitHub Actions would look for a command's name.
std::vector<std::string> runner_commands(std::string_view output);

}  // namespace space::test
