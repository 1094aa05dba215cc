#pragma once

#include <functional>
#include <string>
#include <vector>

#include "planner/manifest/load.hpp"
#include "planner/manifest/lock_file.hpp"

namespace space::planner {

struct PinRequest {
  // Pins to resolve anew, each by the name or address of a module or template, or by its URL or tag. An empty one
  // means all.
  std::vector<std::string> upgrades;
  std::function<std::string(const std::string& tagged_image)> current_digest;
};

struct Pinned {
  Validation validation;  // with errors, nothing was written
  LockFile before;
  LockFile after;
};

// Pins what the fleet names and its lock file lacks, fills the cache, and drops the pins that nothing names.
// Throws "bad_lock_file", or "unknown_name" for an upgrade that matches nothing.
Pinned pin_fleet(const fs::path& fleet, const providers::Registry& kinds, LoadOptions options,
                 const PinRequest& request);

}  // namespace space::planner
