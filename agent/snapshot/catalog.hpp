#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/sandbox/snapshot_note.hpp"
#include "agent/storage/store.hpp"
#include "agent/wire/snapshots.hpp"
#include "support/base/guarded.hpp"

namespace space::agent {

// The snapshots in a node's store. Each is one subvolume of plain files: its note, "disk.img", and for a checkpoint
// "memory", "devices" and "origin.json", as in a template's memory snapshot. Any thread may call it.
class Catalog {
 public:
  // Clears away what an earlier agent left half-made.
  explicit Catalog(Store& store);

  // `make` creates the subvolume with the name that it is given, fills it, and returns the note. The snapshot appears
  // whole and on the disk, or not at all.
  SnapshotNote add(const std::string& id, const std::function<SnapshotNote(const std::string& draft)>& make);
  std::optional<SnapshotNote> find(const std::string& id) const;
  // Throws "not_found", also for another fleet's, and "snapshot_damaged" if a file was written or removed since.
  SnapshotNote require(const std::string& fleet, const std::string& id) const;
  // Oldest first.
  std::vector<wire::Snapshot> list(const std::function<bool(const wire::Snapshot&)>& wanted) const;
  // Those of one sandbox and trigger, oldest first.
  std::vector<wire::Snapshot> list(const std::string& sandbox_id, wire::Trigger trigger) const;
  std::filesystem::path folder(const std::string& id) const;
  // Does nothing if it is missing. VMs that were started from it run on.
  void remove(const std::string& id);

 private:
  Store* store_;
  Guarded<std::map<std::string, SnapshotNote>> notes_;
};

}  // namespace space::agent
