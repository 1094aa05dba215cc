#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/node/record.hpp"
#include "agent/storage/store.hpp"
#include "agent/wire/report.hpp"

namespace space::agent {

// The disks of deleted sandboxes. Each is a spare folder of the store, "<expiry>-<id>", with the image and a note, so
// the store gives up the oldest when it needs room. Any thread may call it.
class KeptDisks {
 public:
  KeptDisks(Store& store, Duration keep_for) : store_(&store), keep_for_(keep_for) {}

  // For a disk deleted now. Zero while the store is short of room, since deleting a sandbox is how that is mended.
  Duration keeps_for() const { return store_->has_room_to_spare() ? keep_for_ : 0ms; }
  // Safe to repeat. The sandbox's VM must have ended.
  void keep(const Record& sandbox, const std::filesystem::path& disk);
  // Oldest first.
  std::vector<wire::KeptDisk> list(const std::string& fleet) const;
  // Makes the subvolume `name` from a kept disk, which stays kept, and returns the facts of its sandbox.
  // Throws "not_kept", or "disk_too_small" if `size` is less than the disk had.
  Json restore(const std::string& fleet, const std::string& id, const std::string& name, Bytes size);
  void drop_expired();

 private:
  Store* store_;
  Duration keep_for_;
};

}  // namespace space::agent
