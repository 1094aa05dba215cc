#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "agent/firecracker/setup/settings.hpp"

namespace space::agent::firecracker {

// Older ones lack calls that the driver makes, or lose the channel after a restore.
constexpr std::string_view kLeastVersion = "1.16.1";

struct Program {
  std::filesystem::path firecracker;  // these two with no link in them
  std::filesystem::path jailer;
  std::string version;  // of both
  std::string stamp;    // changes when either file does
};

// The program that the settings or the PATH name, and the jailer beside it. It asks both for their version, unless they
// are still those of `earlier`. Throws "no_firecracker" if one is missing, or too old.
Program find_firecracker(const DriverSettings& settings, const std::optional<Program>& earlier = std::nullopt);

// Throws "no_firecracker" for a version before kLeastVersion. `what` starts the message.
void require_supported(std::string_view version, std::string_view what);

// The program's file, the jailer's or a folder above them, if a user other than root can replace it.
std::optional<std::filesystem::path> find_unguarded_path(const Program& program);

}  // namespace space::agent::firecracker
