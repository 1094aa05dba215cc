#pragma once

#include <filesystem>
#include <string>

#include "agent/sandbox/facts.hpp"
#include "agent/storage/store.hpp"
#include "agent/wire/snapshots.hpp"

namespace space::agent {

constexpr std::string_view kSnapshotNote = "snapshot.json";

// What a sandbox's snapshot says of itself.
struct SnapshotNote {
  int format = 1;
  wire::Snapshot snapshot;
  SandboxFacts facts;
  // These two are a checkpoint's.
  bool on_kvm = false;
  std::string work_mark;  // what its guest's processes had done by then, or empty
  SPACE_FIELDS(format, snapshot, facts, on_kvm, work_mark)
};

// Throws "not_found" for what cannot be a snapshot's id.
std::string subvolume_of_snapshot(const std::string& id);
[[noreturn]] void throw_no_snapshot(const std::string& id);

// Throws "newer_format" or "snapshot_damaged".
SnapshotNote read_snapshot_note(const std::filesystem::path& folder);
// Throws those too, the second if a file was written or removed since it was taken, and "not_found", also for another
// fleet's.
SnapshotNote require_snapshot(const Store& store, const std::string& fleet, const std::string& id);
// Throws "disk_too_small".
void require_disk_fits(const wire::Snapshot& snapshot, Bytes size);

// Makes the subvolume `name` with a clone of a snapshot's disk, grown to `size`, for a template that is built on it.
SandboxFacts clone_snapshot_disk(Store& store, const std::string& fleet, const std::string& id, const std::string& name,
                                 Bytes size);

}  // namespace space::agent
