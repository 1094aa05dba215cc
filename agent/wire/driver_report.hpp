#pragma once

#include <string>
#include <vector>

#include "support/base/codec.hpp"

namespace space::wire {

// All that a saved VM has come to rely on. It is stored beside each one.
struct SnapshotOrigin {
  int format = 1;
  std::string vmm;      // "qemu" or "firecracker"
  std::string version;  // the VMM's, such as "1.16.1"
  std::string kernel;   // the digests of the guest's kernel and initramfs
  std::string initramfs;
  std::string host_kernel;  // its release
  std::string processor;    // its model and features
  SPACE_FIELDS(format, vmm, version, kernel, initramfs, host_kernel, processor)
  bool operator==(const SnapshotOrigin&) const = default;
};

// A template's memory snapshot.
struct SnapshotReport {
  std::string fleet;
  std::string address;    // the template's
  SnapshotOrigin origin;  // blank if it has no record that this release can read
  SPACE_FIELDS(fleet, address, origin)
};

// The answer to GET /v1/driver.
struct DriverReport {
  SnapshotOrigin current;  // what a snapshot would record now
  std::vector<SnapshotReport> snapshots;
  SPACE_FIELDS(current, snapshots)
};

}  // namespace space::wire
