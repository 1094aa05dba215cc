#pragma once

#include <array>
#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "agent/wire/goals.hpp"
#include "support/http/link.hpp"

namespace space::wire {

enum class SnapshotKind { kDisk, kCheckpoint };
constexpr auto enum_names(SnapshotKind /*unused*/) { return std::array{"disk", "checkpoint"}; }

// Why a snapshot was taken, which decides how long it stays.
enum class Trigger {
  kOnDemand,  // until it is removed, or its fleet destroyed
  kSchedule,  // until newer ones push it out, or its sandbox goes
  kRecovery,  // a disk that would not mount, set aside; it outlives a declared sandbox
  kTransfer,  // on its way to or from a store; never listed, and its maker's to remove
};
constexpr auto enum_names(Trigger /*unused*/) { return std::array{"on_demand", "schedule", "recovery", "transfer"}; }

// It is stored in the snapshot, so fields may be added but never changed.
struct Snapshot {
  std::string id;
  std::string name;  // its taker's label, which need not be unique
  SnapshotKind kind = SnapshotKind::kDisk;
  Trigger trigger = Trigger::kOnDemand;
  int64_t created_at = 0;  // milliseconds since 1970
  std::string fleet;
  std::string sandbox_id;
  std::string address;  // a declared sandbox's
  std::string pool_id;  // these two: a claimed sandbox's
  std::string pool;
  Json egress;  // what the caller had narrowed a claimed sandbox to, which its forks keep
  Sizes sizes;
  bool crash_consistent = false;  // the disk is as after a power cut, since its guest was not frozen
  int64_t stopped_us = 0;         // for how long the guest was frozen or paused
  SPACE_FIELDS(id, name, kind, trigger, created_at, fleet, sandbox_id, address, pool_id, pool, egress, sizes,
               crash_consistent, stopped_us)
};

struct SnapshotRequest {
  std::string id;  // a repeat with the same one takes no second snapshot
  SnapshotKind kind = SnapshotKind::kDisk;
  std::string name;
  SPACE_FIELDS(id, kind, name)
};

struct RestoreRequest {
  std::string snapshot_id;
  bool from_disk = false;  // boots a checkpoint's disk, and leaves out its memory
  std::string change_id;   // if set, a repeat with the same one does nothing
  SPACE_FIELDS(snapshot_id, from_disk, change_id)
};

// "snap-", then 8 to 64 of a-z, 0-9 and "-".
bool is_snapshot_id(std::string_view text);
std::string new_snapshot_id();

// A node's snapshots. Calls throw "not_found" for a snapshot or a sandbox that the node lacks.
class SnapshotClient {
 public:
  explicit SnapshotClient(http::Send send, std::stop_token stop = {});

  Snapshot take(const std::string& sandbox_id, const SnapshotRequest& request) const;
  // Throws "checkpoint_incompatible" before it changes anything.
  void restore(const std::string& sandbox_id, const RestoreRequest& request) const;
  // Oldest first. An empty fleet or sandbox stands for all.
  std::vector<Snapshot> list(const std::string& fleet, const std::string& sandbox_id = {}) const;
  Snapshot get(const std::string& id) const;
  void remove(const std::string& id) const;
  // All that a fleet has, as at its destroy. Returns their number.
  size_t remove_all(const std::string& fleet) const;

 private:
  Json call(const char* method, std::string target, const Json& body = {}) const;

  http::Send send_;
  std::stop_token stop_;
};

}  // namespace space::wire
