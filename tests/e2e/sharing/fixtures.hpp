#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "tests/e2e/cluster_kit/cluster.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

// Each has its name as the label `name`.
inline NodeOptions labelled(const std::string& name) { return {.name = name, .labels = {"name=" + name}}; }

// An entry of `sandboxes` that has the name of the node which it must be on.
inline std::string sandbox_on(const std::string& node, const std::string& keys) {
  return fmt::format("  {0}: {{node_selector: {{name: {0}}}, {1}}}\n", node, keys);
}

// The files below a folder whose paths hold `part`.
inline std::vector<fs::path> files_below(const fs::path& folder, std::string_view part) {
  std::vector<fs::path> found;
  std::error_code changed;
  for (fs::recursive_directory_iterator at(folder, changed), end; at != end; at.increment(changed)) {
    if (at->is_regular_file(changed) && at->path().string().find(part) != std::string::npos) found.push_back(*at);
  }
  return found;
}

}  // namespace space::test
