#pragma once

#include <cstdint>
#include <vector>

#include "support/base/files.hpp"

// What the store asks of btrfs. Each path is on a mounted one, except for is_on_btrfs().
namespace space::agent::btrfs {

bool is_on_btrfs(const fs::path& path);
// Files made in the folder from now on are copied on write and have checksums, whatever its parent says.
void enable_copy_on_write(const fs::path& folder);

void create_subvolume(const fs::path& path);
// Takes as long as a commit, whatever the subvolume holds.
void snapshot_subvolume(const fs::path& from, const fs::path& to);
// Does nothing if it is missing.
void delete_subvolume(const fs::path& path);
// Makes `to`, with the blocks, mode and owner of the file `from`.
void share_file(const fs::path& from, const fs::path& to);

// These two write out what is still in memory first. The first counts no further than `most`.
size_t count_extents(const fs::path& file, size_t most);
// Whether two files are the same blocks of the disk from `offset` on, as a clone is until one of them is written.
bool share_all_blocks(const fs::path& one, const fs::path& other, uint64_t offset);

// Commits all that was written, and wakes the kernel's cleaner of deleted subvolumes.
void commit(const fs::path& path);
// The ids of those that it has yet to clean. One in which a file is still open or mapped stays among them.
std::vector<uint64_t> deleted_subvolumes(const fs::path& path);
// Hands free blocks back to the device now, if it takes them. Left alone, the kernel does so within minutes.
void trim(const fs::path& path);

// The folder in /sys that counts the file system's data.
fs::path data_counters(const fs::path& path);
// Data that is still in memory, or on the disk and waiting for a commit. statvfs() counts both as free.
uint64_t uncommitted_bytes(const fs::path& counters);
// Room in chunks that the kernel has closed while it removes, scrubs or moves them. statvfs() counts it as taken.
uint64_t closed_bytes(const fs::path& counters);

struct MetadataExtent {
  uint64_t chunk = 0;   // its chunk's address
  uint64_t offset = 0;  // on the device
  uint64_t length = 0;
};
// Where a btrfs with one device keeps its own trees.
std::vector<MetadataExtent> metadata_extents(const fs::path& path);

}  // namespace space::agent::btrfs
