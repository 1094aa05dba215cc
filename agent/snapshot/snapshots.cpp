#include "agent/snapshot/snapshots.hpp"

namespace space::agent {

Snapshots::Snapshots(Host& host) : host_(&host), catalog_(host.store()) {}

std::shared_ptr<Resource> Snapshots::wrap(const std::string& /*fleet*/, const std::string& /*id*/,
                                          std::shared_ptr<Resource> sandbox) {
  return sandbox;
}

Catalog::Catalog(Store& store) : store_(&store) {}

}  // namespace space::agent
