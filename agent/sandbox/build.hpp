#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "agent/node/resource.hpp"
#include "agent/sandbox/machine.hpp"

namespace space::agent {

// A finished build of a template, and the source of its clones. Any thread may call it.
//
// For each set of sizes it boots the build once, starts its services, and saves that VM: the subvolume "<build>.<key>"
// holds its disk, and "<build>.<key>.memory" its memory. They are a cache, made again whenever they are missing or do
// not fit the VMM.
class Build {
 public:
  Build(Host& host, std::string fleet, std::string name, wire::CommandDefaults defaults, wire::Services services = {});

  const std::string& name() const { return name_; }
  const wire::CommandDefaults& defaults() const { return defaults_; }
  const wire::Services& services() const { return services_; }
  // Whether its disk is there, and as it was built.
  bool is_intact() const;
  // Whether a subvolume is the build itself, or a snapshot of it that this driver can restore.
  bool owns(const std::string& subvolume) const;

  // The subvolume that holds the disk of its saved VM of these sizes, once there is one.
  std::string snapshot_name(const wire::Sizes& sizes) const;

  void prepare(const wire::Sizes& sizes, const Attempt& attempt);
  // Gives the machine a copy-on-write disk, and starts it from the memory snapshot.
  void launch(Machine& machine, Boot boot, const Attempt& attempt);
  // Gives the machine a disk that has not been booted.
  void clone_disk(const Machine& machine, Bytes size);
  // Frees the memory of snapshots that nothing has started from lately. They stay on the disk.
  void unload_idle_snapshots();

 private:
  struct Loaded {
    std::shared_ptr<const MemoryImage> image;
    std::chrono::steady_clock::time_point last_used;
  };

  struct Snapshot {
    std::string name;
    std::shared_ptr<const MemoryImage> image;
  };

  std::string snapshot_prefix() const;
  Snapshot snapshot(const wire::Sizes& sizes, const Attempt& attempt);
  void take_snapshot(const std::string& name, const wire::Sizes& sizes, const Attempt& attempt);
  void discard(const Snapshot& snapshot);

  Host* host_;
  std::string fleet_;
  std::string name_;
  wire::CommandDefaults defaults_;
  wire::Services services_;
  std::timed_mutex taking_;  // one snapshot at a time, so that ten sandboxes wait for one boot
  Guarded<std::map<std::string, Loaded>> loaded_;
};

// The subvolume that holds the memory of the saved VM whose disk is in `snapshot`.
std::string memory_snapshot_of(const std::string& snapshot);
// Whether a subvolume's name is that of a saved VM's memory.
bool is_memory_snapshot(std::string_view subvolume);

}  // namespace space::agent
