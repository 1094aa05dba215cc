#pragma once

#include <filesystem>
#include <string_view>

#include "support/base/fd.hpp"
#include "support/base/units.hpp"

namespace space::agent {

constexpr size_t kPage = 4096;

// A file in memory, all holes, whose size cannot change.
Fd blank_memory_file(Bytes size);
// A copy in memory that nobody can change, and that any user can open through /proc/self/fd.
Fd sealed_copy(const std::filesystem::path& path);
// A copy with no name in `folder`, which shares its blocks where it can. Any user can open it through /proc/self/fd.
Fd private_copy(const Fd& source, const std::filesystem::path& folder);
// Writes a new file, with a hole for each page of zeros.
void save_sparse(const Fd& source, const std::filesystem::path& path, const Deadline& deadline);
// A VMM may open a saved VM's memory by name, as another user, in its jail. Only root can enter the folders above it.
void let_all_read(const std::filesystem::path& memory);
// Writes those pages of `bytes` that are not all zeros.
void write_used_pages(const Fd& target, off_t offset, std::string_view bytes);

}  // namespace space::agent
