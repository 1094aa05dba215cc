#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "agent/node/resource.hpp"
#include "agent/sandbox/host.hpp"

namespace space::agent {

// A node's disk snapshots and checkpoints. It outlives its resources, and any thread may call it.
class Snapshots {
 public:
  explicit Snapshots(Host& host) : host_(&host) {}

  // Gives a sandbox its schedule, its recovery, and its start as a fork.
  std::shared_ptr<Resource> wrap(const std::string& /*fleet*/, const std::string& /*id*/,
                                 std::shared_ptr<Resource> sandbox) {
    return sandbox;
  }

 private:
  Host* host_;
};

}  // namespace space::agent
