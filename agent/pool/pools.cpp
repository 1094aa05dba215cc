#include "agent/pool/pools.hpp"

#include <algorithm>
#include <thread>

#include "agent/sandbox/machine.hpp"
#include "support/base/error.hpp"

namespace space::agent {
namespace {

constexpr Duration kRefillGap = 20ms;

Headroom::Vms vms_of(const Host& host) {
  Headroom::Vms vms;
  for (const auto& machine : host.machines()) {
    if (const auto sizes = machine->sizes()) vms.emplace(machine->id(), *sizes);
  }
  return vms;
}

}  // namespace

Pools::Pools(Host& host, const Cgroups& cgroups, const wire::Amounts& capacity)
    : host_(&host),
      cgroups_(&cgroups),
      headroom_(capacity, [&host] { return vms_of(host); }),
      refills_(refills_at_once(), kRefillGap) {
  host.hold_room_with(std::bind_front(&Pools::hold_room, this));
}

Undo Pools::hold_room(const std::string& claim_id, const wire::Sizes& sizes) {
  const auto machine = host_->find_machine(claim_id);
  const std::string id = machine ? machine->id() : claim_id;
  const auto pool = supplier_of(claim_id);
  if (!(pool ? pool->make_room(id, sizes) : headroom_.reserve(id, sizes))) {
    throw Error("no_capacity", "the sandbox's node has no room for its VM", "try again once a sandbox has ended");
  }
  return Undo([this, id] { headroom_.release(id); });
}

std::shared_ptr<Supplier> Pools::supplier_of(const std::string& claim_id) const {
  const std::string pool_id = book_.pool_of(claim_id);
  const auto all = suppliers_.lock();
  const auto found = all->find(pool_id);
  return found == all->end() ? nullptr : found->second.lock();
}

int Pools::refills_at_once() { return static_cast<int>(std::max(1U, std::thread::hardware_concurrency() / 2)); }

}  // namespace space::agent
