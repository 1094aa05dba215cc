#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "agent/wire/exec.hpp"

namespace space::cli {

// One side of `space cp`.
struct Location {
  // "ADDR:PATH" is in a sandbox, unless a slash comes before the colon. An address's quoted key may hold either.
  static Location parse(std::string_view text);

  std::optional<std::string> sandbox;
  std::string path;
  bool operator==(const Location&) const = default;
};

struct Copy {
  wire::CallDaemon call;
  std::string source;
  std::string target;
  std::string user;  // in the sandbox
  std::stop_token stop;
};

void copy_into_sandbox(const Copy& copy);
void copy_out_of_sandbox(const Copy& copy);

}  // namespace space::cli
