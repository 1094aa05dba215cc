#pragma once

#include <string>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

// With its errors.
inline std::string run_in(const Home& home, const std::string& sandbox, const std::string& script) {
  const Finished finished = home.exec("sandbox." + sandbox, script);
  return finished.out + finished.err;
}

inline std::string root_of(const Home& home) { return home.checked({"ca", "show", "--format", "pem"}); }

}  // namespace space::test
