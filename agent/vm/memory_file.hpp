#pragma once

#include <filesystem>

#include "support/base/fd.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// A file in memory, all holes, whose size cannot change.
Fd blank_memory_file(Bytes size);
// A copy in memory that nobody can change, and that any user can open through /proc/self/fd.
Fd sealed_copy(const std::filesystem::path& path);
// Writes a new file, with a hole for each page of zeros.
void save_sparse(const Fd& source, const std::filesystem::path& path);

}  // namespace space::agent
