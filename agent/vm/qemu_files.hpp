#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/vm/qemu_arguments.hpp"

namespace space::agent {

// Where QEMU really is, past any links. Throws "missing_program".
std::filesystem::path qemu_program();
// Such as "7.2.19".
std::string qemu_version(const std::filesystem::path& program);
// All that it opens by name: itself, its libraries, its firmware and a few devices.
std::vector<std::filesystem::path> qemu_files(const std::filesystem::path& program, Accelerator accelerator);

}  // namespace space::agent
