#pragma once

#include <cstdlib>
#include <optional>

#include "support/base/files.hpp"
#include "support/base/process.hpp"
#include "tests/kit/catch.hpp"

namespace space::test {

inline std::optional<fs::path> vault_program() {
  const char* installed = std::getenv("SPACE_VAULT");
  return find_program(installed != nullptr ? installed : "vault");
}

// If not, it says that the test is skipped.
inline bool has_vault() {
  if (vault_program()) return true;
  WARN("SKIPPED: vault is not on the PATH, and `./dev test` found no micromamba to install it with");
  return false;
}

}  // namespace space::test
