#pragma once

#include <map>
#include <memory>
#include <string>

#include "agent/node/resource.hpp"
#include "agent/pool/headroom.hpp"
#include "agent/pool/pace.hpp"
#include "agent/pool/supplier.hpp"
#include "agent/sandbox/host.hpp"
#include "agent/vm/cgroup.hpp"

namespace space::agent {

// A node's pools, and the claims on them. It outlives its resources, and any thread may call it.
class Pools {
 public:
  Pools(Host& host, const Cgroups& cgroups, const wire::Amounts& capacity);

  // A warm pool: members that have booted, have run one command and wait paused. It refills by itself, and is a
  // Supplier.
  std::shared_ptr<Resource> make(const std::string& fleet, const std::string& id);
  // Gives a sandbox the member that it was supplied with, and its pool's access.
  std::shared_ptr<Resource> wrap(const std::string& fleet, const std::string& id, std::shared_ptr<Resource> sandbox);

  // The rest is for those resources.
  Host& host() const { return *host_; }
  const Cgroups& cgroups() const { return *cgroups_; }
  ClaimBook& book() { return book_; }
  Headroom& headroom() { return headroom_; }
  Pace& refills() { return refills_; }
  // How many members are refilled at once on the whole node.
  static int refills_at_once();

 private:
  Undo hold_room(const std::string& claim_id, const wire::Sizes& sizes);
  // Null once that pool has gone.
  std::shared_ptr<Supplier> supplier_of(const std::string& claim_id) const;

  Host* host_;
  const Cgroups* cgroups_;
  ClaimBook book_;
  Guarded<std::map<std::string, std::weak_ptr<Supplier>>> suppliers_;
  Headroom headroom_;
  Pace refills_;
};

}  // namespace space::agent
