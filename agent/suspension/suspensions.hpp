#pragma once

#include <memory>
#include <string>

#include "agent/node/node.hpp"
#include "agent/shelf/shelves.hpp"
#include "agent/snapshot/snapshots.hpp"

namespace space::agent {

// Moves a node's sandboxes to their stores and back. It outlives its resources, and any thread may call it.
class Suspensions {
 public:
  Suspensions(Host& /*host*/, Snapshots& /*snapshots*/, Shelves& /*shelves*/) {}

  // Gives a sandbox the state `suspended`, its idle time and its backups.
  std::shared_ptr<Resource> wrap(const std::string& /*fleet*/, const std::string& /*id*/,
                                 std::shared_ptr<Resource> sandbox) {
    return sandbox;
  }
  // Comes before each call on a guest, so it is quick for one that is awake: it counts as activity, and wakes a sandbox
  // that is suspended. Throws "not_running" for one that is set not to wake.
  void use(Node& /*node*/, const std::string& /*id*/, const Deadline& /*deadline*/) {}
  // While the result lives, the sandbox is not idle. It wakes nothing.
  std::shared_ptr<void> keep_awake(const std::string& /*id*/) { return nullptr; }
  // Adds the deleted sandboxes of a fleet that can be restored from their stores.
  void add_kept(std::vector<wire::KeptDisk>& /*disks*/, const std::string& /*fleet*/) const {}
  // Starts removing the archives that are no longer needed. The agent calls it every second.
  void clear_away() {}
};

}  // namespace space::agent
