#pragma once

#include <string>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

inline std::string root_of(const Home& home) { return home.checked({"ca", "show", "--format", "pem"}); }

}  // namespace space::test
