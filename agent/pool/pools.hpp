#pragma once

#include <memory>
#include <string>

#include "agent/pool/pool.hpp"

namespace space::agent {

// A node's pools, and the claims on them. It outlives its resources, and any thread may call it.
class Pools {
 public:
  explicit Pools(Host& host) : host_(&host) {}

  std::shared_ptr<Resource> make(const std::string& fleet, const std::string& id) {
    return make_pool(*host_, fleet, id);
  }
  // Gives a sandbox a member to start as, its pool's access, and its end.
  std::shared_ptr<Resource> wrap(const std::string& /*fleet*/, const std::string& /*id*/,
                                 std::shared_ptr<Resource> sandbox) {
    return sandbox;
  }

 private:
  Host* host_;
};

}  // namespace space::agent
