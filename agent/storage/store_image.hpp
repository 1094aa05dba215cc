#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "support/base/files.hpp"
#include "support/base/guarded.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// A btrfs in a sparse file, and what keeps it alive when the disk beneath fills up. Any thread may call it.
//
// A btrfs that fails to write its own trees turns read-only, and then nothing can be deleted. So the parts of the file
// that hold them are allocated ahead, and a ballast file keeps a little more room for the next delete.
class StoreImage {
 public:
  // Makes the file if it is missing, as large as the disk beneath unless `size` is given, and mounts it if it is not.
  StoreImage(fs::path file, fs::path mount_point, std::optional<Bytes> size);

  void unmount();

  // Allocates what the btrfs has taken for its trees since the last call, and the ballast, if there is room. Cheap.
  void secure();
  // Gives up the ballast, if the disk beneath is all but full.
  void make_room_for_delete();
  // Shrinks the file to what is in use.
  void shrink();

 private:
  fs::path ballast() const;

  fs::path file_;
  fs::path mount_point_;
  Guarded<std::set<std::pair<uint64_t, uint64_t>>> allocated_;  // chunk and offset
};

struct Room {
  uint64_t total = 0;
  uint64_t free = 0;
};
// Of the file system that holds `path`, in bytes.
Room room_at(const fs::path& path);

}  // namespace space::agent
