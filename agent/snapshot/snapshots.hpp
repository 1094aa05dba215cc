#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <semaphore>
#include <string>

#include "agent/node/resource.hpp"
#include "agent/sandbox/host.hpp"
#include "agent/snapshot/catalog.hpp"
#include "agent/snapshot/room.hpp"
#include "agent/wire/snapshots.hpp"

namespace space::agent {

struct Taking {
  std::string id;  // one for which wire::is_snapshot_id() holds, and that no snapshot has
  wire::SnapshotKind kind = wire::SnapshotKind::kDisk;
  wire::Trigger trigger = wire::Trigger::kOnDemand;
  std::string name;
  // After a checkpoint, until Machine::resume(). If the checkpoint fails, or the agent dies in it, the VM goes on.
  bool stays_paused = false;
};

// A node's disk snapshots and checkpoints. It outlives its resources, and any thread may call it.
// The calls that take an Attempt are made in that sandbox's turn.
class Snapshots {
 public:
  explicit Snapshots(Host& host);

  // Gives a sandbox its schedule, its recovery, and its start as a fork.
  std::shared_ptr<Resource> wrap(const std::string& fleet, const std::string& id, std::shared_ptr<Resource> sandbox);

  Host& host() const { return *host_; }
  Catalog& catalog() { return catalog_; }

  // A guest that runs is synced first, if it will. A checkpoint needs a VM, running or paused, and else throws
  // "not_running". Throws "store_full" rather than pass the floor that StoreFloor sets.
  wire::Snapshot take(const Attempt& attempt, const Taking& taking);
  // Makes a snapshot of this fleet and sandbox, with the trigger kTransfer, of the files that `fill` puts into an empty
  // folder: those of another snapshot's folder, maybe from another node. It replaces one with the same id.
  wire::Snapshot receive(const std::string& fleet, const std::string& sandbox_id, const std::string& id,
                         const std::function<void(const std::filesystem::path& folder)>& fill);
  // Throws "checkpoint_incompatible" for a checkpoint from another VMM, version of it, or processor.
  void require_restorable(const std::string& id);
  // Ends the sandbox's VM, if it has one, and gives it the snapshot's disk. Of a checkpoint, unless `from_disk`, it
  // also starts the VM, running and with the checkpoint's sizes. The sandbox's next reach() does the rest. It needs no
  // template, notes the SandboxFacts last, and refuses before it changes anything. After a kill, call it again.
  void restore(const Attempt& attempt, const std::string& id, bool from_disk = false);
  std::filesystem::path folder(const std::string& id) const { return catalog_.folder(id); }
  bool contains(const std::string& id) const { return catalog_.find(id).has_value(); }
  void remove(const std::string& id) { catalog_.remove(id); }
  // For a sandbox that leaves the node.
  void remove_scheduled(const std::string& sandbox_id);

  // A restore that the next agent finishes, and that leaves the sandbox its own disk if it fails. `sandbox` is the
  // whole stack of its layers.
  void roll_back(Resource& sandbox, const Attempt& attempt, const wire::RestoreRequest& request);

  // A place for a scheduled checkpoint, or null. There are few, so that many that fall due together take turns.
  std::shared_ptr<void> try_place();

 private:
  Host* host_;
  Catalog catalog_;
  StoreFloor room_;
  std::counting_semaphore<> places_{2};
};

}  // namespace space::agent
