#pragma once

#include <optional>
#include <string>

#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "support/base/text.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

// An archive with the packages of a shipped module, or a word that the test is skipped. It may need Debian's mirror, so
// it comes before the World.
inline std::optional<fs::path> debian_root_of(const std::string& module) {
  const Finished made = run({.argv = {source_folder() / "tests/e2e/e2b/scripts/debian_root.py", module}}, 20min);
  if (made.exit_code == 0) return trim(made.out);
  REQUIRE_THAT(made.err, contains("apt-get update"));
  WARN("SKIPPED: Debian's mirror cannot be reached from here");
  return std::nullopt;
}

}  // namespace space::test
