#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The options that `space audit` and `space egress` share. Each throws, naming its flag.
namespace space::cli {

std::optional<int64_t> time_option(const std::string& flag, const std::optional<std::string>& text);
std::optional<int64_t> limit_option(const std::optional<std::string>& text);
std::optional<std::string> fleet_option(const std::optional<std::string>& text);

}  // namespace space::cli
