#pragma once

#include <optional>
#include <string>

namespace space::cli {

struct EgressLogOptions {
  std::optional<std::string> sandbox;
  std::optional<std::string> fleet;
  std::optional<std::string> limit;
  bool follow = false;
  bool refused = false;
  std::string format = "text";
};

int show_egress_log(const EgressLogOptions& options);

}  // namespace space::cli
