#pragma once

#include <string>

#include "tests/e2e/planner/fixtures.hpp"
#include "tests/kit/test_checkout.hpp"

namespace space::test {

// Runs `space`, checks that it exits with 1, and returns its stderr.
inline std::string refusal(const Home& home, const Arguments& arguments) {
  const Finished finished = home.space(arguments);
  INFO(finished.out << finished.err);
  CHECK(finished.exit_code == 1);
  return finished.err;
}

// Newest first.
inline Lines outcomes(const Home& home) {
  const Json history = home.json({"history"});
  Lines all;
  for (const Json& revision : history.items()) all.push_back(revision["outcome"].as_string());
  return all;
}

}  // namespace space::test
