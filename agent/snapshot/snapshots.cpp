#include "agent/snapshot/snapshots.hpp"

#include "agent/vm/memory_file.hpp"
#include "support/base/error.hpp"
#include "support/base/files.hpp"

namespace space::agent {

Snapshots::Snapshots(Host& host) : host_(&host), catalog_(host.store()), room_(host.store()) {}

wire::Snapshot Snapshots::receive(const std::string& fleet, const std::string& sandbox_id, const std::string& id,
                                  const std::function<void(const fs::path& folder)>& fill) {
  Store& store = host_->store();
  catalog_.remove(id);
  store.require_room();
  const auto make = [&](const std::string& draft) {
    store.create(draft);
    const fs::path folder = store.path_of(draft);
    fill(folder);
    SnapshotNote note = read_snapshot_note(folder);
    note.snapshot.trigger = wire::Trigger::kTransfer;
    note.snapshot.fleet = fleet;
    note.snapshot.sandbox_id = sandbox_id;
    if (note.snapshot.kind == wire::SnapshotKind::kCheckpoint) let_all_read(folder / kSavedMemory);
    return note;
  };
  return catalog_.add(id, make).snapshot;
}

std::shared_ptr<void> Snapshots::try_place() {
  if (!places_.try_acquire()) return nullptr;
  return {this, [](Snapshots* snapshots) { snapshots->places_.release(); }};
}

void Snapshots::remove_scheduled(const std::string& sandbox_id) {
  for (const auto& snapshot : catalog_.list(sandbox_id, wire::Trigger::kSchedule)) catalog_.remove(snapshot.id);
}

}  // namespace space::agent
