// The part of Snapshots that takes them.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "agent/node/failure.hpp"
#include "agent/snapshot/changes.hpp"
#include "agent/snapshot/snapshots.hpp"
#include "agent/storage/btrfs.hpp"
#include "agent/vm/memory_file.hpp"
#include "agent/vm/snapshot_origin.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"
#include "support/base/log.hpp"
#include "support/base/undo.hpp"

namespace space::agent {
namespace {

// The guest thaws by itself this long after it froze, so also if the agent dies.
constexpr Duration kFreezeLimit = 10s;
constexpr Duration kCheckpointLimit = 30min;
// A reflink takes 7 microseconds for each extent. A subvolume's snapshot takes a commit, which is 4 to 35 ms.
constexpr size_t kMostExtentsToShare = 1000;

// Copies a machine's disk at one instant, by the quicker way. All that can be done beforehand is done at its making.
class DiskCopy {
 public:
  DiskCopy(Store& store, const Machine& machine, const std::string& draft, bool may_snapshot)
      : disk_(machine.disk()), folder_(store.path_of(draft)) {
    by_snapshot_ = may_snapshot && list_folder(disk_.parent_path()).size() == 1 &&
                   btrfs::count_extents(disk_, kMostExtentsToShare) == kMostExtentsToShare;
    if (by_snapshot_) {
      btrfs::commit(disk_.parent_path());  // which leaves the snapshot's own commit little to do
    } else {
      store.create(draft);
    }
  }

  void make() const {
    if (by_snapshot_) return btrfs::snapshot_subvolume(disk_.parent_path(), folder_);
    btrfs::share_file(disk_, folder_ / kDiskImage);
  }

 private:
  fs::path disk_;
  fs::path folder_;
  bool by_snapshot_ = false;
};

void take_disk(Store& store, const Machine& machine, const std::string& draft, wire::Snapshot& snapshot,
               const std::stop_token& stop) {
  const auto guest = machine.guest();
  const DiskCopy copy(store, machine, draft, true);
  if (!guest) {
    snapshot.crash_consistent = !machine.has_clean_disk();
    return copy.make();
  }
  std::string freeze_id;
  const auto began = std::chrono::steady_clock::now();
  const auto refusal = failure_of([&] { freeze_id = guest->freeze(kFreezeLimit, Deadline(kFreezeLimit, stop)); });
  if (refusal) log::warning("the snapshot of {} is crash-consistent: {}", snapshot.sandbox_id, refusal->cause);
  snapshot.crash_consistent = true;
  const Undo thaw([&] {
    if (refusal) return;
    const ThawReport thawed = guest->thaw(freeze_id, kFreezeLimit);
    snapshot.crash_consistent = !thawed.held;
    // Our own clock also counts the start of the task that freezes, and its first flush, while the guest runs on.
    const int64_t at_most = (std::chrono::steady_clock::now() - began) / 1us;
    snapshot.stopped_us = thawed.held ? std::min(thawed.stopped.count(), at_most) : at_most;
  });
  copy.make();
}

void take_checkpoint(Host& host, const StoreFloor& room, Machine& machine, const std::string& draft, SnapshotNote& note,
                     bool stays_paused, const std::stop_token& stop) {
  const fs::path folder = host.store().path_of(draft);
  wire::SnapshotOrigin origin = host.driver().origin();
  note.on_kvm = host.driver().isolates();
  note.work_mark = work_mark_of(machine, stop);
  const DiskCopy copy(host.store(), machine, draft, false);
  room.within(note.snapshot.trigger, Deadline(kCheckpointLimit, stop), [&](const Deadline& deadline) {
    const Checkpointed done = machine.checkpoint(folder, [&] { copy.make(); }, stays_paused, deadline);
    origin.version = done.vmm_version;
    note.snapshot.stopped_us = done.paused.count();
    host.driver().finish_checkpoint(folder, deadline);
  });
  let_all_read(folder / kSavedMemory);
  write_origin(folder, origin);
}

wire::Snapshot describe(const Record& record, const Taking& taking) {
  const auto spec = from_json<wire::SandboxSpec>(record.goal.spec);
  wire::Snapshot snapshot{.name = taking.name,
                          .kind = taking.kind,
                          .trigger = taking.trigger,
                          .created_at = std::chrono::system_clock::now().time_since_epoch() / 1ms,
                          .fleet = record.fleet,
                          .sandbox_id = record.goal.id,
                          .address = spec.claim ? "" : record.goal.address,
                          .sizes = spec.machine.sizes};
  if (!spec.claim) return snapshot;
  snapshot.pool_id = spec.claim->pool_id;
  snapshot.egress = spec.claim->egress;
  return snapshot;
}

}  // namespace

wire::Snapshot Snapshots::take(const Attempt& attempt, const Taking& taking) {
  Record record = attempt.record;
  record.facts = attempt.facts();
  const auto machine = host_->find_machine(record.goal.id);
  if (!is_made(record) || !machine || !fs::exists(machine->disk())) {
    throw Error("not_running", fmt::format("{} has no disk on its node", record.goal.address));
  }
  const bool is_checkpoint = taking.kind == wire::SnapshotKind::kCheckpoint;
  const std::optional<wire::Sizes> running_with = machine->sizes();
  if (is_checkpoint && !running_with) {
    throw Error("not_running", fmt::format("{} has no VM, and so no memory to save", record.goal.address),
                "take a snapshot of its disk");
  }
  const Undo promised =
      room_.promise(taking.trigger, is_checkpoint ? host_->driver().room_to_checkpoint(running_with->memory) : Bytes());
  if (machine->is_stuck()) machine->resume();
  // While it still runs, so that it is stopped only for what it writes afterwards.
  flush_guest(*machine, attempt.stop);

  Undo go_on([&, was_running = machine->guest() != nullptr] {
    if (was_running && taking.stays_paused) machine->resume();
  });
  const auto make = [&](const std::string& draft) {
    SnapshotNote note{.snapshot = describe(record, taking), .facts = from_json<SandboxFacts>(record.facts)};
    note.snapshot.sizes = running_with.value_or(note.snapshot.sizes);
    if (is_checkpoint) {
      take_checkpoint(*host_, room_, *machine, draft, note, taking.stays_paused, attempt.stop);
    } else {
      take_disk(host_->store(), *machine, draft, note.snapshot, attempt.stop);
    }
    return note;
  };
  const SnapshotNote note = catalog_.add(taking.id, make);
  go_on.commit();
  return note.snapshot;
}

}  // namespace space::agent
