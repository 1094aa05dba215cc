#include "agent/sandbox/snapshot_note.hpp"

#include <fmt/core.h>

#include "agent/storage/btrfs.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/text.hpp"

namespace space::agent {

std::string subvolume_of_snapshot(const std::string& id) {
  if (!wire::is_snapshot_id(id)) throw_no_snapshot(id);
  return kSnapshotMark + id;
}

void throw_no_snapshot(const std::string& id) {
  throw Error("not_found", fmt::format("there is no snapshot {}", printable(id)), "`space snapshot ls` lists them");
}

SnapshotNote read_snapshot_note(const fs::path& folder) {
  try {
    const Json note = Json::parse(read_file(folder / kSnapshotNote));
    if (note["format"].as_integer() <= SnapshotNote().format) return from_json<SnapshotNote>(note);
  } catch (const Error& error) {
    if (error.code() != "bad_json" && error.code() != "no_such_file") throw;
    throw Error("snapshot_damaged",
                fmt::format("{} is unreadable: {}", (folder / kSnapshotNote).string(), error.cause()));
  }
  throw Error("newer_format", "a newer space took the snapshot " + folder.string(), "upgrade space");
}

SnapshotNote require_snapshot(const Store& store, const std::string& fleet, const std::string& id) {
  const std::string name = subvolume_of_snapshot(id);
  if (!store.contains(name)) throw_no_snapshot(id);
  SnapshotNote note = read_snapshot_note(store.path_of(name));
  if (note.snapshot.fleet != fleet) throw_no_snapshot(id);
  if (store.is_as_published(name)) return note;
  throw Error("snapshot_damaged", fmt::format("a file of {} was changed or removed after it was taken", id),
              "use another snapshot, and remove this one");
}

void require_disk_fits(const wire::Snapshot& snapshot, Bytes size) {
  const Bytes had = snapshot.sizes.disk;
  if (had <= size) return;
  throw Error("disk_too_small", fmt::format("the disk of {} has {}, and a disk cannot shrink", snapshot.id, had.text()),
              fmt::format("use it where `disk` is {} or more", had.text()));
}

SandboxFacts clone_snapshot_disk(Store& store, const std::string& fleet, const std::string& id, const std::string& name,
                                 Bytes size) {
  const SnapshotNote note = require_snapshot(store, fleet, id);
  if (note.snapshot.trigger == wire::Trigger::kTransfer) throw_no_snapshot(id);
  require_disk_fits(note.snapshot, size);
  store.create(name);
  const fs::path disk = store.path_of(name) / kDiskImage;
  btrfs::share_file(store.path_of(subvolume_of_snapshot(id)) / kDiskImage, disk);
  fs::resize_file(disk, size.count());
  return note.facts;
}

}  // namespace space::agent
