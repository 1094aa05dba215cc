#pragma once

#include <string>

#include "support/base/text.hpp"
#include "tests/e2e/harness/home.hpp"
#include "tests/kit/catch.hpp"
#include "tests/kit/paths.hpp"

namespace space::test {

inline fs::path e2e_file(const std::string& name) { return source_folder() / "tests/e2e" / name; }

}  // namespace space::test
