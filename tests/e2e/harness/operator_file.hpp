#pragma once

#include <fmt/core.h>

#include <string_view>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

// The home's own, with "version: 1" before the text.
inline void write_operator_file(const Home& home, std::string_view text) {
  make_folders(home.path());
  write_file(home.path() / "operator.yaml", fmt::format("version: 1\n{}\n", text));
}

}  // namespace space::test
