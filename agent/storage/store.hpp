#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/storage/store_image.hpp"
#include "support/base/guarded.hpp"
#include "support/base/units.hpp"

namespace space::agent {

// Starts the name of a sandbox's snapshot, which no goal accounts for, since it may outlive them all.
constexpr char kSnapshotMark = '@';

// The node's btrfs, at <data>/store: a flat set of named subvolumes. Any thread may call it.
class Store {
 public:
  // Uses the data folder's own file system if that is btrfs and no size is asked for. Otherwise it mounts the sparse
  // image <data>/store.img, unless that is mounted already, and makes it first if it is missing. Dropping the Store
  // leaves it mounted.
  Store(const std::filesystem::path& data, std::optional<Bytes> image_size);

  std::filesystem::path path_of(const std::string& name) const;
  bool contains(const std::string& name) const;
  // Without those that start with kSnapshotMark.
  std::vector<std::string> names() const;
  std::vector<std::string> snapshot_names() const;

  void create(const std::string& name);
  // A copy-on-write clone of a subvolume that holds only files, which appears whole or not at all.
  void clone(const std::string& from, const std::string& to);
  // Gives a finished subvolume its lasting name, once all of it is on the disk.
  void publish(const std::string& draft, const std::string& name);
  // False if it is missing, or if a file in it was written, replaced or removed since publish().
  bool is_as_published(const std::string& name) const;
  // Works on a full store too, and does nothing if the subvolume is missing.
  void remove(const std::string& name);

  // A plain folder for files that may be given up when room runs short: they go oldest first, by name.
  const std::filesystem::path& spare_folder() const { return spare_; }
  // Whether twice the reserve is free. The call that first finds less takes a moment to make sure.
  bool has_room_to_spare() const;
  // Deletes spare files until it is, or none is left, but none for room that comes back by itself.
  void drop_spare_files();

  // What can still be written: the lesser of the room on the btrfs and the room beneath its image. Cheap.
  // For an instant it can be a whole chunk too low, so nothing may be deleted on one reading.
  Bytes free_space() const;
  // The same with the chunks that btrfs has closed for now, which are the cause of most such dips.
  Bytes free_space_soon() const;
  Bytes size() const;
  // With less than this free, the node makes nothing new.
  Bytes reserve() const;
  // Throws "store_full" unless `wanted` is free beside the reserve, after waiting for removed subvolumes to give their
  // room back.
  void require_room(Bytes wanted = {});

  // Unmounts the image, if there is one, and frees its loop device.
  void release();

 private:
  Bytes free_space_with(uint64_t returning) const;
  bool looks_short() const;
  void give_room_back();

  std::filesystem::path data_;
  std::filesystem::path root_;
  std::filesystem::path spare_;
  std::optional<StoreImage> image_;
  std::filesystem::path data_counters_;
  Bytes reserve_;
  mutable std::atomic<bool> known_short_ = false;
  Guarded<std::vector<uint64_t>> outlasted_wait_;  // deleted subvolumes, such as a snapshot that clones still map
};

}  // namespace space::agent
