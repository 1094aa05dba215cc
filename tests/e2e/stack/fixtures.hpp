#pragma once

#include <string_view>

#include "tests/e2e/harness/home.hpp"

namespace space::test {

constexpr std::string_view kOneSandbox = R"(
  templates: {tiny: {from: {builtin: busybox}, memory: 256MiB, disk: 256MiB}}
  sandboxes: {dev: {template: tiny}})";

// For tests of the stack itself, which need no VM.
inline Environment without_vms() { return {{"SPACE_ACCEL", "none"}}; }

inline Json status_of(const Home& home) { return home.json({"local", "status"}); }

inline bool has_changes(const Home& home) { return home.json({"plan"})["has_changes"].as_bool(); }

}  // namespace space::test
