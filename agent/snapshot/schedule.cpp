#include "agent/snapshot/schedule.hpp"

#include <algorithm>

#include "agent/node/failure.hpp"
#include "agent/snapshot/changes.hpp"
#include "support/base/log.hpp"

namespace space::agent {
namespace {

using wire::SnapshotKind;

constexpr std::array kKinds{SnapshotKind::kDisk, SnapshotKind::kCheckpoint};

size_t index_of(SnapshotKind kind) { return static_cast<size_t>(kind); }

}  // namespace

void Schedule::follow(const Record& sandbox, const wire::Lasting& lasting) {
  const size_t kept_before = std::exchange(keep_, std::max(lasting.keep, 1));
  for (const SnapshotKind kind : kKinds) {
    if (keep_ < kept_before) prune(sandbox.goal.id, kind);
    const std::chrono::seconds every(kind == SnapshotKind::kDisk ? lasting.disk_every : lasting.checkpoint_every);
    if (series_.lock()->at(index_of(kind)).every == every) continue;
    const auto earlier = taken(sandbox.goal.id, kind);
    const Duration last = earlier.empty() ? sandbox.accepted * 1s : Duration(earlier.back().created_at);
    series_.lock()->at(index_of(kind)) = {.every = every, .last = Clock::time_point(last)};
  }
}

bool Schedule::is_due() const { return std::ranges::any_of(series_.copy(), &Series::is_due); }

void Schedule::run(const Attempt& attempt) {
  const wire::Goal& goal = attempt.record.goal;
  for (const SnapshotKind kind : kKinds) {
    if (!series_.lock()->at(index_of(kind)).is_due()) continue;
    bool waits = false;
    const auto failure = failure_of([&] {
      if (is_needless(attempt, kind)) return;
      const std::shared_ptr<void> place = kind == SnapshotKind::kCheckpoint ? snapshots_->try_place() : nullptr;
      waits = kind == SnapshotKind::kCheckpoint && !place;
      if (waits) return;
      snapshots_->take(attempt, {.id = wire::new_snapshot_id(), .kind = kind, .trigger = wire::Trigger::kSchedule});
      prune(goal.id, kind);
    });
    if (waits || attempt.stop.stop_requested()) return;
    if (failure) log::warning("{} ({}) has missed a scheduled snapshot: {}", goal.address, goal.id, failure->cause);
    series_.lock()->at(index_of(kind)).last = Clock::now();
  }
}

std::vector<wire::Snapshot> Schedule::taken(const std::string& id, SnapshotKind kind) const {
  std::vector<wire::Snapshot> all = snapshots_->catalog().list(id, wire::Trigger::kSchedule);
  std::erase_if(all, [&](const wire::Snapshot& snapshot) { return snapshot.kind != kind; });
  return all;
}

bool Schedule::is_needless(const Attempt& attempt, SnapshotKind kind) const {
  const auto machine = snapshots_->host().find_machine(attempt.record.goal.id);
  if (!machine || !is_made(attempt.record) || (kind == SnapshotKind::kCheckpoint && !machine->sizes())) return true;
  // The disk of a VM that has died may be spoilt, and must not push out the snapshots that would mend it.
  if (!machine->sizes() && !machine->has_clean_disk()) return true;
  const auto earlier = taken(attempt.record.goal.id, kind);
  const auto newest = earlier.empty() ? std::nullopt : snapshots_->catalog().find(earlier.back().id);
  if (!newest || (kind == SnapshotKind::kCheckpoint && !has_been_still(*machine, *newest, attempt.stop))) return false;
  flush_guest(*machine, attempt.stop);
  return has_same_disk(*machine, snapshots_->catalog(), newest->snapshot.id);
}

void Schedule::prune(const std::string& id, SnapshotKind kind) const {
  const std::vector<wire::Snapshot> all = taken(id, kind);
  for (size_t index = 0; index + keep_ < all.size(); ++index) snapshots_->remove(all[index].id);
}

}  // namespace space::agent
