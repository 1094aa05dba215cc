#include "tests/kit/runner.hpp"

#include <algorithm>

#include "support/base/text.hpp"

namespace space::test {

std::vector<std::string> runner_commands(std::string_view output) {
  std::string text(output);
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> commands;
  for (const std::string_view line : split(text, '\n')) {
    // More than the runner passes over: all that is not printable ASCII.
    std::string seen(line);
    std::erase_if(seen, [](char letter) { return letter < ' ' || letter > '~'; });
    if (trim(seen).starts_with("::") || seen.find("##[") != std::string::npos) commands.emplace_back(line);
  }
  return commands;
}

}  // namespace space::test
