#include "agent/snapshot/recovery.hpp"

#include <algorithm>

#include "agent/node/failure.hpp"
#include "agent/snapshot/changes.hpp"
#include "agent/snapshot/rollback.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"

namespace space::agent {
namespace {

using wire::SnapshotKind;
using wire::Trigger;

// The daemon's words on the console. Any other failure to boot may be the node's, and says nothing about the disk.
constexpr std::string_view kUnmountable = "cannot mount the disk as ext4";

void set_aside(Snapshots& snapshots, const Attempt& attempt, const Machine& machine) {
  const auto has_it = [&](const wire::Snapshot& kept) { return has_same_disk(machine, snapshots.catalog(), kept.id); };
  if (std::ranges::any_of(snapshots.catalog().list(attempt.record.goal.id, Trigger::kRecovery), has_it)) return;
  snapshots.take(attempt, {.id = wire::new_snapshot_id(), .trigger = Trigger::kRecovery, .name = "would not mount"});
}

}  // namespace

std::string recover(Snapshots& snapshots, const Attempt& attempt, bool with_memory,
                    const std::function<void()>& reach) {
  const std::string& id = attempt.record.goal.id;
  const auto machine = snapshots.host().machine(attempt.record.fleet, id);
  std::vector<wire::Snapshot> own = snapshots.catalog().list([&](const wire::Snapshot& snapshot) {
    return snapshot.sandbox_id == id &&
           (snapshot.trigger == Trigger::kOnDemand || snapshot.trigger == Trigger::kSchedule);
  });
  std::ranges::reverse(own);
  const auto restores = [&](const wire::Snapshot& snapshot, bool from_disk) {
    const auto failure = failure_of([&] {
      begin_rollback(snapshots, attempt, {.snapshot_id = snapshot.id, .from_disk = from_disk});
      finish_rollback(snapshots, attempt, reach);
    });
    if (!failure) return true;
    Deadline(1h, attempt.stop).check("recovering");
    log::warning("{} does not come back from {}: {}", id, snapshot.id, failure->cause);
    return false;
  };

  const auto checkpoint = std::ranges::find(own, SnapshotKind::kCheckpoint, &wire::Snapshot::kind);
  if (with_memory && checkpoint != own.end() && has_same_disk(*machine, snapshots.catalog(), checkpoint->id) &&
      restores(*checkpoint, false)) {
    return checkpoint->id;
  }
  const auto failure = failure_of(reach);
  if (!failure) return "disk";

  const bool is_unmountable = failure->code == "boot_failed" && failure->cause.find(kUnmountable) != std::string::npos;
  if (!own.empty() && (is_unmountable || failure->code == "disk_missing")) {
    if (is_unmountable) set_aside(snapshots, attempt, *machine);
    for (const wire::Snapshot& snapshot : own) {
      const bool has_memory = with_memory && snapshot.kind == SnapshotKind::kCheckpoint;
      if ((has_memory && restores(snapshot, false)) || restores(snapshot, true)) return snapshot.id;
    }
  }
  throw Error(failure->code, failure->cause, failure->remedy);
}

}  // namespace space::agent
