#pragma once

#include <memory>
#include <string>

#include "agent/wire/snapshots.hpp"
#include "support/base/json.hpp"

namespace space::cli {

// What `space snapshot` asks of this machine's installation, or of SPACE_SERVER's. Results are as the API gives them.
class SnapshotCalls {
 public:
  virtual ~SnapshotCalls() = default;

  // These two are about the sandbox that it was made for.
  virtual Json take(wire::SnapshotKind kind, const std::string& name) = 0;
  virtual void restore(const std::string& id, bool from_disk) = 0;
  // An array. With no `sandbox_id`, it is of the sandbox that it was made for, if any.
  virtual Json list(const std::string& fleet, const std::string& sandbox_id) = 0;
  virtual void remove(const std::string& id) = 0;
  // Takes the schema `ForkRequest`, and gives an array.
  virtual Json fork(const std::string& id, const Json& request) = 0;
};

std::unique_ptr<SnapshotCalls> snapshot_calls(const std::string& address_or_id = {});

}  // namespace space::cli
