#pragma once

#include <filesystem>
#include <string>

#include "support/base/fd.hpp"

namespace space::agent {

// Opens the file again, even if it has no name.
std::filesystem::path path_of(const Fd& file);

// Held in memory, so that an upgrade on disk cannot change what this agent's snapshot key stands for.
struct BootFiles {
  BootFiles();

  Fd kernel;
  Fd initramfs;
  std::string kernel_digest;
  std::string initramfs_digest;
};

}  // namespace space::agent
