#pragma once

#include <optional>
#include <string>

namespace space::cli {

struct SuggestOptions {
  std::string sandbox;
  std::optional<std::string> fleet;
  std::string since = "7d";
};

int suggest_egress(const SuggestOptions& options);

}  // namespace space::cli
