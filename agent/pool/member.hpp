#pragma once

#include <string>

#include "agent/pool/pools.hpp"
#include "agent/sandbox/machine.hpp"

namespace space::agent {

// A pool's VM that waits for a claim.
struct Member {
  std::string id;
  std::string template_id;
  wire::Sizes sizes;
  std::string machine_id;  // empty in one that an earlier release made, whose daemon cannot serve a claim
  SPACE_FIELDS(id, template_id, sizes, machine_id)

  // Variables and policies do not count: a claim gets those as they are at the time.
  bool fits(const wire::MachineSpec& spec) const {
    return template_id == spec.template_id && sizes == spec.sizes && !machine_id.empty();
  }
};

bool is_ready(const Machine& member, VmState state);

// Starts it, and returns once it waits paused. In the background it yields the processor to other VMs until then.
// If it fails, nothing of it is left.
void prepare_member(Pools& pools, const std::string& fleet, const std::string& pool_id, const Member& member,
                    bool in_background, const Attempt& attempt);

}  // namespace space::agent
