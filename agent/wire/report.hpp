#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/base/codec.hpp"
#include "support/base/units.hpp"

// What a node sees when it looks at the real things. All text in it is printable.
namespace space::wire {

enum class Mend {
  kResend,   // the same goal again
  kReplace,  // its data is gone, so only a new resource will do
};
constexpr auto enum_names(Mend /*unused*/) { return std::array{"resend", "replace"}; }

// One way in which a resource differs from its goal.
struct Fault {
  std::string code;     // stable: "vm_dead", "disk_missing", "rules_changed", "pool_short", …
  std::string subject;  // such as "state", "disk" or "ready members"
  std::string expected;
  std::string observed;
  std::string detail;  // may run over several lines
  Mend mend = Mend::kResend;
  SPACE_FIELDS(code, subject, expected, observed, detail, mend)
};

struct MachineReport {
  std::string id;
  // "running", "paused", "stopped", "starting", "hung", "dead" (its VM ended unasked) or "failed" (it cannot boot).
  // "suspending", "suspended" or "waking". A pool's member that waits for a claim is "ready".
  std::string state;
  std::optional<int> pid;
  std::string disk;  // the image's path on the node
  SPACE_FIELDS(id, state, pid, disk)
};

struct PoolLevel {
  int64_t ready = 0;
  int64_t target = 0;  // how many it tries to keep ready now
  int64_t claimed = 0;
  SPACE_FIELDS(ready, target, claimed)
};

// A sandbox's return from a crash, by `restart: on_failure`.
struct Recovery {
  int64_t time = 0;  // seconds since 1970
  std::string cause;
  std::string from;  // "disk", or a snapshot's id
  SPACE_FIELDS(time, cause, from)
};

// A sandbox's newest whole upload, which a suspension is too. Times are in seconds since 1970.
struct BackupReport {
  int64_t taken_at = 0;    // 0 if there is none
  int64_t overdue_at = 0;  // 0 if none is due
  bool overdue = false;
  std::string failure;  // of the last try
  SPACE_FIELDS(taken_at, overdue_at, overdue, failure)
};

struct ResourceReport {
  std::string kind;
  std::string id;
  std::string address;
  int64_t generation = 0;  // of the last goal that the node accepted
  bool busy = false;       // the node is working on a goal for it, and lists no faults
  std::vector<Fault> faults;
  std::vector<MachineReport> machines;  // a sandbox's one, or a pool's members
  std::optional<PoolLevel> level;
  std::vector<Recovery> recoveries;  // the latest, oldest first
  std::optional<BackupReport> backup;
  SPACE_FIELDS(kind, id, address, generation, busy, faults, machines, level, recoveries, backup)
};

// The disk of a deleted sandbox.
struct KeptDisk {
  std::string id;  // the sandbox's
  std::string address;
  int64_t deleted_at = 0;  // these two in seconds since 1970
  int64_t expires_at = 0;
  Bytes size;  // of its image; 0 from a node that does not say
  SPACE_FIELDS(id, address, deleted_at, expires_at, size)
};

// A stopped sandbox needs its disk alone, and a pool counts as its `warm`.
struct Amounts {
  int64_t cpus = 0;
  Bytes memory;
  Bytes disk;
  SPACE_FIELDS(cpus, memory, disk)
};

struct NodeInfo {
  std::string id;  // random, and as lasting as its data folder
  std::string version;
  std::string driver;       // "qemu", "firecracker" or "none"
  std::string accelerator;  // "kvm", "tcg" or "none"
  std::string reason;       // why that one
  int pid = 0;
  Bytes store_free;
  std::optional<Amounts> capacity;  // what goals may add up to, overcommit included; nothing for no limit
  int64_t keeps_disks_for = 0;      // seconds
  SPACE_FIELDS(id, version, driver, accelerator, reason, pid, store_free, capacity, keeps_disks_for)
};

struct NodeReport {
  NodeInfo node;
  std::vector<ResourceReport> resources;  // all that it holds of one fleet, sorted by id
  std::vector<KeptDisk> kept_disks;       // of that fleet, oldest first
  Amounts other_fleets;                   // what they need
  std::vector<std::string> unowned;       // subvolumes that no goal of any fleet accounts for
  SPACE_FIELDS(node, resources, kept_disks, other_fleets, unowned)
};

}  // namespace space::wire
