#pragma once

#include <random>
#include <string>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

constexpr const char* kBox = "sandbox.box";

inline void apply_box(const Home& home) {
  home.apply(R"(
    templates:
      tiny: {from: {builtin: busybox}, memory: 256MiB, disk: 256MiB}
    sandboxes:
      box: {template: tiny})");
}

// Bytes of every value, in which a loss or a repeat cannot hide.
inline std::string noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

}  // namespace space::test
