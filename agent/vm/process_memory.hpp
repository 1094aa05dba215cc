#pragma once

#include <cstdint>
#include <filesystem>

#include "support/base/deadline.hpp"
#include "support/base/process.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// Writes one mapping of another process into a new sparse file. Nothing may write to it meanwhile. Only the pages that
// the process has made its own are read from it, and the rest from the file that it maps, if any. So no page is brought
// into memory that was not there, and the time depends on what is in use, not on `size`.
void save_process_memory(const Process& process, uint64_t address, Bytes size, const std::filesystem::path& path,
                         const Deadline& deadline);

}  // namespace space::agent
