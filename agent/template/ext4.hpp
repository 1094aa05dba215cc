#pragma once

#include <stop_token>

#include "agent/template/root_folder.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// Writes a sparse raw ext4 image that holds `root`, without mounting it. Throws "disk_too_small".
void make_ext4(const RootFolder& root, const fs::path& image, Bytes size, const std::stop_token& stop);

[[noreturn]] void throw_disk_too_small(Bytes size);

}  // namespace space::agent
