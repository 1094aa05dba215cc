#pragma once

#include "agent/vm/driver.hpp"
#include "support/base/error.hpp"

namespace space::agent {

// The state of a VM whose VMM was asked for it, and failed with `error`.
inline VmState state_when_unanswered(const Vm& vm, const Error& error, const Deadline& deadline) {
  // A dying process closes its sockets a moment before it counts as ended.
  while (error.code() != "timeout" && vm.alive() && deadline.pause(5ms)) {
  }
  return vm.alive() ? VmState::kUnknown : VmState::kEnded;
}

}  // namespace space::agent
