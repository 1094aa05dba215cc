#pragma once

#include "agent/firecracker/calls.hpp"
#include "support/base/deadline.hpp"
#include "support/base/fd.hpp"

namespace space::agent::firecracker {

// Makes one call on a new connection to the API socket, and returns the reply's body: null if it has none.
// A guest may have taken Firecracker over, so the reply is bounded and its text is made printable. Throws "vmm".
Json call_api(const Fd& socket, const ApiCall& call, const Deadline& deadline);

}  // namespace space::agent::firecracker
